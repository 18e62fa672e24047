"""Comparing many runs."""
