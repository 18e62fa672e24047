# A flag and its inverse, from one genome.
targets:
  - ../../../targets/two-bands-90.pgm
  - ../../../targets/two-bands-inverted.pgm
signal: cutting
