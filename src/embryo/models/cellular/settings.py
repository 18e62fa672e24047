"""The settings of the cellular model."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from embryo.settings.values import Neurons, NotNegative, Seed, Share, int_range

# Limits that keep the memory and the time of a run within reason.
MAX_SIDE = 512
MAX_TARGETS = 64
MAX_PIXELS = 1 << 20  # in all targets together
STRUCTURE_FILE = "best.cells.params"  # holds the genome that grows a variable grid
NETWORK_SIZE = "states", "chemicals", "hidden"  # the keys that a search may choose itself
REPLAY_KEYS = "width", "height", "noise", "update_rate"  # the keys that a replay may change

Side = Annotated[int, int_range(1, MAX_SIDE)]
Sizes = Annotated[
    tuple[Side, Side], Meta(description=f"two sides of up to {MAX_SIDE}, such as [16, 40]")
]
Steps = Annotated[int, int_range(1, 100_000)]
Layers = Annotated[
    tuple[Neurons, ...], Meta(min_length=1, max_length=8, description="a list of up to 8 of those")
]


class CellularConfig(Struct, frozen=True, kw_only=True):
    """All that a genome needs to be replayed. A params file has it after the genome.

    docs/settings.md describes each key.
    """

    width: Side = 32
    height: Side = 32
    states: Annotated[int, int_range(0, 128)] = 1
    chemicals: Annotated[int, int_range(1, 32)] = 2
    hidden: Neurons | Layers = 8
    channels: Literal[1, 3] = 1
    targets: Annotated[int, int_range(1, MAX_TARGETS)] = 1
    signal: Literal["input", "scaling", "alternation", "cutting"] = "input"
    grid: Literal["static", "variable"] = "static"
    diffuse: bool = True
    controller: Literal["mlp", "esn", "custom"] = "mlp"
    start: Literal["zeros", "ones", "random", "ramp"] = "zeros"
    border: Literal["signal", "ones", "random"] = "signal"
    merge: Literal["squares", "rectangles"] = "squares"
    window: Annotated[int, int_range(1, 1000)] = 8
    max_steps: Steps = 1024
    monitor: Literal["energy", "fixed", "custom"] = "energy"
    tolerance: NotNegative = 1e-10
    fixed_steps: Steps = 10
    density: Annotated[float, Meta(gt=0, le=1, description="a number above 0, up to 1")] = 0.5
    spectral_radius: Annotated[float, Meta(gt=0, le=10, description="above 0, up to 10")] = 0.9
    model_seed: Seed = 0
    noise: Share = 0.0
    update_rate: Annotated[float, Meta(ge=0.01, le=1, description="a number from 0.01 to 1")] = 1.0

    @property
    def noisy(self) -> bool:
        """Whether steps are random, by `noise` or by `update_rate`."""
        return self.noise > 0 or self.update_rate < 1


class Plan(Struct, frozen=True, kw_only=True):
    """What to search with. None leaves the choice to the program."""

    search: Literal["hybrid", "gradient", "cmaes", "pareto"] | None = None
    stages: Literal["scaffold", "growing", "direct"] | None = None
    combine: Literal["mean", "worst", "funnel"] | None = None
    phases: Literal["sequential", "simultaneous"] = "sequential"
    colour_error: Literal["exact", "sampled"] = "exact"
    repair: bool = True
    sizes: Sizes | None = None
