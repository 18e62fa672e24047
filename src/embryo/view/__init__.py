"""Showing an embryo."""
