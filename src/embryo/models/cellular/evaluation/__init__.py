"""How good a genome is: replays in float64, and the verdicts that rest on them."""
