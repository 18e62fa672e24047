"""Runs: from an experiment's files to a folder of results, and back."""
