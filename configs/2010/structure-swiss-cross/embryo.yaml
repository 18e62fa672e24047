# Structure on the variable grid, and then colour on its cells.
targets:
  - ../../../targets/swiss-cross.pgm
grid: variable
population: 100
