# Two bands at 90 degrees.
targets:
  - ../../../targets/two-bands-90.pgm
