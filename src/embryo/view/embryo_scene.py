"""An embryo of the cellular model, to watch."""

from collections.abc import Sequence

import numpy as np

from embryo.cellular.embryo import Embryo
from embryo.view.drawing import Panel
from embryo.view.scene import Scene, compared, error_of

_MOST_SHOWN = 6  # of a cell's states, or of its chemicals


class EmbryoScene(Scene):
    """`pictures` are the targets, by signal, as far as they are known."""

    fragile = True

    def __init__(self, embryo: Embryo, pictures: Sequence[np.ndarray | None] = ()) -> None:
        self.embryo, self._pictures, model = embryo, dict(enumerate(pictures)), embryo.species.model
        self.targets, self.outlines = model.targets, model.grid == "variable"

    @property
    def steps(self) -> int:
        return self.embryo.steps

    @property
    def finished(self) -> bool:
        return self.embryo.finished

    def step(self) -> None:
        self.embryo.step()

    def restart(self) -> None:
        self.embryo.reset()

    def picture(self) -> np.ndarray:
        return self.embryo.picture()

    def planes(self) -> np.ndarray:
        """The values, as (variable, y, x) on either grid."""
        embryo = self.embryo
        return embryo.species.to_pixels(embryo.values).reshape(-1, embryo.height, embryo.width)

    def main(self) -> Panel:
        return Panel(
            "phenotype", self.picture(), tiling=self.embryo.tiling if self.outlines else None
        )

    def others(self, picture: np.ndarray) -> list[Panel]:
        j, states = self.embryo.target, self.embryo.controller.states
        target = self._pictures.get(j)
        panels = [] if target is None else compared(picture, target, f"target {j}")
        return panels + [
            Panel.signed(f"state {k}" if k < states else f"chemical {k - states}", plane)
            for k, plane in enumerate(self.planes())
        ]

    def gauges(self, picture: np.ndarray) -> dict[str, float]:
        target, energy = self._pictures.get(self.embryo.target), {"energy": self.embryo.energy}
        return energy if target is None else {"error": error_of(picture, target)} | energy

    def status(self) -> str:
        embryo = self.embryo
        state = "settled" if embryo.settled else "not settled" if embryo.finished else "growing"
        words = [f"step {embryo.steps}", "shaping its cells" if embryo.shaping else state]
        if embryo.species.tiling:
            words.append(f"{embryo.species.cells} cells")
        if self.targets > 1:
            words.append(f"signal of target {embryo.target}")
        return ", ".join(words)

    def probe(self, x: int, y: int) -> str:
        cell = self.embryo.cells[self.embryo.tiling.owner[y, x]]
        parts = {"colour": cell.colour, "chemicals": cell.chemicals, "states": cell.states}
        words = [f"cell at ({cell.x}, {cell.y}), {cell.width}×{cell.height}"]
        for name, values in parts.items():
            numbers = " ".join(f"{value:.3f}" for value in values[:_MOST_SHOWN])
            words.append(f"{name} {numbers or 'none'}{' …' * (len(values) > _MOST_SHOWN)}")
        return "    ".join(words)

    def damage(
        self, sigma: float, rng: np.random.Generator, area: tuple[int, int, int, int] | None = None
    ) -> None:
        if sigma:
            self.embryo.add_noise(sigma, rng, area)
        elif area:
            self.embryo.wipe(*area)

    def choose(self, target: int | None) -> None:
        self.embryo.target = (self.embryo.target + 1) % self.targets if target is None else target
