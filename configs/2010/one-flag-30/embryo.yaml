# Two bands at 30 degrees.
targets:
  - ../../../targets/two-bands-30.pgm
