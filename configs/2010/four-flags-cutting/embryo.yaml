# Four flags, told apart by cutting on the border.
targets:
  - ../../../targets/two-bands-90.pgm
  - ../../../targets/two-bands-30.pgm
  - ../../../targets/two-bands-45.pgm
  - ../../../targets/two-bands-inverted.pgm
signal: cutting
