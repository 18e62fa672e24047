"""How the cellular model is searched. Start with `training.py`, and then `schedule.py`.

There is one schedule for each value of the setting `search`: `evolution.py`, `gradient.py`,
`hybrid.py` and `pareto.py`. `structure_search.py` has those that evolve a variable grid.
"""
