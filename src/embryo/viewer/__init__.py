"""The window, the exports and the plots, of any model's scene."""
