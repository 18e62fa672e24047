"""One run and its folder: starting, resuming, saving and loading."""
