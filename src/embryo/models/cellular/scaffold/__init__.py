"""Constructed weights that tell each cell where it is: the quick baseline. See `ramps.py`."""
