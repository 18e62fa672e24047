# Four flags, told apart by alternation on the border.
targets:
  - ../../../targets/two-bands-90.pgm
  - ../../../targets/two-bands-30.pgm
  - ../../../targets/two-bands-45.pgm
  - ../../../targets/two-bands-inverted.pgm
signal: alternation
