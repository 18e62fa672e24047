"""How to search a landscape. Each kind of landscape chooses its own values, and says why."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SearchHyperparameters:
    """The tuning of `search: genes`. Of these, `search: sections` uses only `semi_axes`.

    A generation of `search: genes` is a number of independent hill climbs, the *chains*. Each
    tries random events, and then mutations of its best.

    Attributes:
        genes: the default of the setting `genes`. More genes fit better, and take longer.
        candidates: the default of the setting `candidates`: the events that a chain tries. More
            make each gene better, and fewer make genes sooner.
        chains: how many run in parallel. None sees what the others' events will change.
        genes_per_generation: how many of the chains' best events may become genes. Taking only
            the very best makes a shorter genome, and wastes the other chains' work.
        batch_size: the candidates that a chain tries at once. Large batches have less overhead,
            and small ones let mutation build on an improvement sooner.
        random_share: the first part of a chain's candidates, which are random and not mutations.
        semi_axes: the range of a random event's size, in sites.
        small_size_bias: 1 spreads sizes evenly over their logarithm, and more favours small ones.
        log_axis_spread: the standard deviation of the logarithm of each semi-axis about the
            event's size. With 0, all random events are circles.
        value_stretch: random values are drawn from so many times their range, and clipped. Above
            1, many lie at its ends.
        kind_shares: of proliferation, apoptosis and swap among random events.
    """

    genes: int
    candidates: int
    chains: int
    genes_per_generation: int
    batch_size: int
    random_share: float
    semi_axes: tuple[float, float]
    small_size_bias: float
    log_axis_spread: float
    value_stretch: float
    kind_shares: tuple[float, float, float]

    def semi_axes_within(self, largest_event: int | None) -> tuple[float, float]:
        """`semi_axes`, with the upper end from the setting `largest_event` if that is given."""
        smallest, largest = self.semi_axes
        if largest_event:
            largest = largest_event / 2
        return smallest, largest
