"""How the cellular model is searched: one schedule for each value of `search`."""
