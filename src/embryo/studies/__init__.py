"""Many runs: replicates and sweeps, on processes or on Dask, and reports that compare them."""
