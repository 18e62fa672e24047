# Structure on the variable grid, and then colour on its cells.
targets:
  - ../../../targets/chess-64.pgm
grid: variable
population: 100
