"""An embryo and its parts, and the simulators that develop whole populations."""
