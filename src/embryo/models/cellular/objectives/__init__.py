"""What a search minimises. An objective scores points, and can turn a point into a genome.

A class named `...Fitness` scores populations, for evolution. One named `...Loss` has a gradient.
"""
