"""Fitness landscapes: what events would gain a body, for a picture, a classifier or a function."""
