"""How genes are searched for."""
