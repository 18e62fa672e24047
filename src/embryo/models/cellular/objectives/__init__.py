"""The things that a search minimises. Each scores points, and can turn one into a genome."""
