"""Optimisers, and the code for budgets, stopping and checkpoints. None of it knows a model.

A model gives an `Objective`, and a *schedule*: a function that decides which optimisers to run on
it, one after another. Each such run is an `Attempt`. The `Tracker` drives them, counts what they
spend, keeps the best genome and writes the `Journal`, from which the search can be resumed.
"""
