"""The building blocks of every model's kernels.

A *kernel* is a function that Numba compiles to machine code. Start with `compiler`, which has the
decorators, and `packs`, which has the SIMD vectors that kernels compute on.
"""
