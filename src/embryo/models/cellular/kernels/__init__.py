"""The cellular model's compiled loops. Each is written once, and serves float32 and float64.

`development` takes steps, `unrolled` back-propagates through them, and `merging` lets cells merge
and divide. They reach the cells through `grid`, which stands for a `lattice` or a `mesh`.
`noise` makes steps random. Where its argument is None, Numba compiles that code away.

A cell's *variables* are its states and then its chemicals. A *plane* is one row of an array: one
variable of all cells. `weights`, `widths` and `neurons` are the controller and its working memory,
as `embryo.compiled.dense` lays them out. Loops take a *pack* of cells at a time, and `i` is the
column where it starts; see `embryo.compiled.packs`.
"""
