"""How a genome's weights came about, so that evolved results can be told from aided ones."""

from typing import Literal, get_args

Provenance = Literal["evolved", "learnt", "constructed"]
"""From the least aided to the most.

- `evolved`: found by an evolutionary search alone.
- `learnt`: found with gradients.
- `constructed`: partly set by design, as a scaffold's weights are.
"""


def most_aided(*provenances: Provenance) -> Provenance:
    """The provenance of a genome that has been through all of these: the most aided one."""
    return max(provenances, key=get_args(Provenance).index)
