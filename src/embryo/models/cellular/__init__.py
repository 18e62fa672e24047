"""The cellular model: a grid of cells that all run one small network."""
