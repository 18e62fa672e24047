"""How a genome's weights came about."""

from typing import Literal, get_args

Provenance = Literal["evolved", "learnt", "constructed"]
"""By an evolutionary search alone; with gradients; or partly set by design."""


def most_aided(*provenances: Provenance) -> Provenance:
    """The provenance of a genome that has been through all of these."""
    return max(provenances, key=get_args(Provenance).index)
