# Two bands at 45 degrees.
targets:
  - ../../../targets/two-bands-45.pgm
