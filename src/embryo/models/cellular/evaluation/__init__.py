"""How good a genome is: replays in float64, and the verdicts that rest on them.

A `Problem` is the task. `Trials` develop one genome on it, and a `Verdict` judges what they show.
"""
