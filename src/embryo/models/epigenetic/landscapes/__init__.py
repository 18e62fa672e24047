"""The things that genes are searched for: a picture, a classifier, or any function."""
