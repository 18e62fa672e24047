"""The landscape of `minimize`: any function of the body's parameters."""

import math
from collections.abc import Callable

import numpy as np

from embryo.errors import InputError
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.events import update_parameters
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.landscapes.hyperparameters import SearchHyperparameters
from embryo.models.epigenetic.settings import BodyConfig
from embryo.workers import Workers

Function = Callable[[np.ndarray], float]


def _hyperparameters(body: Body) -> SearchHyperparameters:
    # Swaps bring related parameters together. An aligned mapping has them together, so needs none.
    aligned = body.config.mapping == "aligned"
    return SearchHyperparameters(
        genes=10_000,
        # Each candidate is a call on one thread, so chains and large batches would save nothing.
        candidates=64,
        chains=1,
        genes_per_generation=1,
        batch_size=2,
        random_share=0.2,
        # Nothing is known of the function, so events run from one site to the whole body.
        semi_axes=(0.5, max(body.width, body.height, 4) / 2),
        small_size_bias=1,
        log_axis_spread=0.4,
        value_stretch=1,
        kind_shares=(1, 0, 0) if aligned else (0.95, 0, 0.05),
    )


class FunctionLandscape(Landscape):
    """The score is the function's value, with NaN counted as infinity.

    The function is called from one thread, and gets a fresh array each time.
    """

    not_saved = *Landscape.not_saved, "_parameters"  # `restore` rebuilds them

    def __init__(self, config: BodyConfig, function: Function, workers: Workers) -> None:
        super().__init__(config, Workers(1, workers.before_job))
        self.hyperparameters = _hyperparameters(self.body)
        self._function = function
        self._parameters = self.body.parameters()
        self.score = self._value_at(self._parameters.copy())
        if not math.isfinite(self.score):
            raise InputError(
                f"the function must be finite at the vector of zeros, not {self.score}"
            )

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        return self.score - self._value_at(self._parameters_after(events))

    def score_of(self, body: Body) -> float:
        return self._value_at(body.parameters())

    def _before_stage(self, events: np.ndarray) -> None:
        self._parameters = self._parameters_after(events)

    def _parameters_after(self, events: np.ndarray) -> np.ndarray:
        parameters = self._parameters.copy()
        update_parameters(events, self.body.tissue, self._drafts[0], parameters, self.config.scale)
        return parameters

    def _value_at(self, parameters: np.ndarray) -> float:
        value = float(self._function(parameters.reshape(self.config.shape)))
        return math.inf if math.isnan(value) else value
