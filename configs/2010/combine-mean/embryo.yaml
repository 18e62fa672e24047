# Two flags, whose fitnesses combine as their mean.
targets:
  - ../../../targets/two-bands-90.pgm
  - ../../../targets/two-bands-45.pgm
signal: cutting
combine: mean
