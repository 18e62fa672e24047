"""The compiled loops of Epigenetic Tracking."""
