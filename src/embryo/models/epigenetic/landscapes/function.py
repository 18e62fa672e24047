"""Any function of a long vector."""

import math
from collections.abc import Callable

import numpy as np

from embryo.errors import InputError
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.events import shift
from embryo.models.epigenetic.landscapes.base import Habits, Landscape
from embryo.models.epigenetic.settings import BodyConfig
from embryo.workers import Workers

Function = Callable[[np.ndarray], float]


class FunctionLandscape(Landscape):
    """The score is the function's value. It is called from one thread, with a fresh array."""

    not_saved = *Landscape.not_saved, "_vector"

    def __init__(self, config: BodyConfig, function: Function, workers: Workers) -> None:
        super().__init__(config, Workers(1, workers.before_job))
        self._function, self._vector = function, self.body.parameters()
        self.score = self._value(self._vector.copy())
        if not math.isfinite(self.score):
            raise InputError(
                f"the function must be finite at the vector of zeros, not {self.score}"
            )
        self.habits = Habits(
            genes=10_000, candidates=64, chains=1, keep=1, batch=2, exploring=0.2,
            sizes=(0.5, max(self.body.width, self.body.height, 4) / 2),
            modesty=1, elongation=0.4, boldness=1,
            kinds=(1, 0, 0) if config.mapping == "aligned" else (0.95, 0, 0.05),
        )  # fmt: skip

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        return self.score - self._value(self._after(events))

    def contest(self, candidates: np.ndarray) -> np.ndarray:
        return np.array([self.gains(list(chain[:, None])) for chain in candidates])

    def score_of(self, body: Body) -> float:
        return self._value(body.parameters())

    def _expect(self, events: np.ndarray) -> None:
        self._vector = self._after(events)

    def _after(self, events: np.ndarray) -> np.ndarray:
        vector = self._vector.copy()
        shift(events, self.body.tissue, self._drafts[0], vector, self.config.scale)
        return vector

    def _value(self, vector: np.ndarray) -> float:
        value = float(self._function(vector.reshape(self.config.shape)))
        return math.inf if math.isnan(value) else value
