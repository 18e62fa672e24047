"""An embryo and its parts, and the simulators that develop whole populations.

Start with `embryo.py`. Throughout, a cell's *values* are its states and then its chemicals, and the
axis that runs over them is called *variable*.
"""
