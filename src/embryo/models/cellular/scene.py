"""What the viewer shows of an embryo of the cellular model, and lets the user do to it."""

from collections.abc import Sequence

import numpy as np

from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.evaluation.robustness import robustness
from embryo.settings.values import Entry, Seed, convert
from embryo.viewer.drawing import Panel
from embryo.viewer.robustness import Robustness
from embryo.viewer.scene import Scene

_MOST_SHOWN = 6  # of a cell's states, or of its chemicals, so that they fit on one line


class EmbryoScene(Scene):
    """The scene of an `Embryo`. It also shows every state and chemical, and can be damaged."""

    can_be_damaged = True

    def __init__(self, embryo: Embryo, pictures: Sequence[np.ndarray] = ()) -> None:
        config = embryo.automaton.config
        super().__init__(embryo, pictures if len(pictures) == config.targets else ())
        self.embryo = embryo
        self.targets = config.targets
        self.outlines = config.grid == "variable"

    @property
    def target(self) -> int:
        return self.embryo.target

    def reseed(self, seed: int) -> None:
        self.embryo.seed = convert("seed", Entry(seed), Seed)

    def planes(self) -> np.ndarray:
        """Each pixel's states and then chemicals, as (variable, y, x), on a variable grid too."""
        embryo = self.embryo
        return embryo.automaton.to_pixels(embryo.values).reshape(-1, embryo.height, embryo.width)

    def main_panel(self) -> Panel:
        tiling = self.embryo.tiling if self.outlines else None
        return Panel("phenotype", self.picture(), tiling=tiling)

    def side_panels(self, picture: np.ndarray) -> list[Panel]:
        states = self.embryo.controller.states
        panels = []
        for k, plane in enumerate(self.planes()):
            title = f"state {k}" if k < states else f"chemical {k - states}"
            panels.append(Panel.signed(title, plane))
        return super().side_panels(picture) + panels

    def measurements(self, picture: np.ndarray) -> dict[str, float]:
        error = super().measurements(picture) if self.target in self.pictures else {}
        return error | {"energy": self.embryo.energy}

    def tiles(self) -> Tiling:
        return self.embryo.tiling

    def step_arrays(self) -> dict[str, np.ndarray]:
        arrays = super().step_arrays() | {"values": self.planes()}
        if self.embryo.automaton.tiling:
            arrays["cells"] = self.embryo.tiling.owner
        return arrays

    def robustness(self, trials: int | None, seed: int) -> Robustness:
        return robustness(self.embryo, trials, seed)

    def status(self) -> str:
        embryo = self.embryo
        if embryo.shaping:
            progress = "shaping its cells"
        elif embryo.settled:
            progress = "settled"
        elif embryo.finished and embryo.automaton.config.noise:
            progress = "under noise"
        elif embryo.finished:
            progress = "not settled"
        else:
            progress = "growing"
        words = [f"step {embryo.steps}", progress]
        if embryo.automaton.tiling:
            words.append(f"{embryo.automaton.cells} cells")
        if self.targets > 1:
            words.append(f"signal of target {embryo.target}")
        return ", ".join(words)

    def describe_cell(self, x: int, y: int) -> str:
        cell = self.embryo.cells[self.embryo.tiling.owner[y, x]]
        parts = {"colour": cell.colour, "chemicals": cell.chemicals, "states": cell.states}
        words = [f"cell at ({cell.x}, {cell.y}), {cell.width}×{cell.height}"]
        for name, values in parts.items():
            numbers = " ".join(f"{value:.3f}" for value in values[:_MOST_SHOWN])
            if len(values) > _MOST_SHOWN:
                numbers += " …"
            words.append(f"{name} {numbers or 'none'}")
        return "    ".join(words)

    def damage(
        self, sigma: float, rng: np.random.Generator, area: tuple[int, int, int, int] | None = None
    ) -> None:
        if sigma:
            self.embryo.add_noise(sigma, rng, area)
        elif area:
            self.embryo.wipe(*area)

    def choose(self, target: int | None) -> None:
        if target is None:
            target = (self.embryo.target + 1) % self.targets
        self.embryo.target = target
