"""Optimisers, and the code for budgets, stopping and checkpoints. None of it knows a model."""
