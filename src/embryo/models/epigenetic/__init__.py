"""Epigenetic Tracking and POET. Like the other model, it touches no file and prints nothing."""
