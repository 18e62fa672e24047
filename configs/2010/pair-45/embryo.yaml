# Two flags from one genome.
targets:
  - ../../../targets/two-bands-90.pgm
  - ../../../targets/two-bands-45.pgm
signal: cutting
