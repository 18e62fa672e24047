# Structure on the variable grid, and then colour on its cells.
targets:
  - ../../../targets/bands-33.pgm
grid: variable
population: 100
