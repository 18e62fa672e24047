"""What the kernels of both models are made of."""
