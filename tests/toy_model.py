"""A whole model, from outside the package: a grey picture that fades in as a sum of waves."""

import numpy as np
from msgspec import Struct

import embryo
from embryo.fitness import colour_error
from embryo.interface.inputs import Pictures
from embryo.interface.model import config_of
from embryo.search.cmaes import CmaEs
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox, Outcome
from embryo.search.optimiser import Attempt


class WavesConfig(Struct, frozen=True):
    width: int = 1
    height: int = 1
    waves: int = 3  # each way


class Ripples(embryo.Organism):
    model_name = "waves"

    def __init__(self, config, genome):
        self.width, self.height, self.steps = config.width, config.height, 0
        frequencies = np.pi * np.arange(config.waves)
        down = np.cos(np.outer(np.linspace(0, 1, self.height), frequencies))
        across = np.cos(np.outer(frequencies, np.linspace(0, 1, self.width)))
        self._sum = down @ genome.reshape(config.waves, config.waves) @ across

    def reset(self):
        self.steps = 0

    def step(self):
        self.steps += 1

    @property
    def finished(self):
        return self.steps >= 5

    def picture(self):
        return (1 + np.tanh(self.steps * self._sum)) / 2


class Distance(BlackBox):
    def __init__(self, config, target):
        self.config, self.size, self._target = config, config.waves**2, target

    def grow(self, genome):
        ripples = Ripples(self.config, genome)
        ripples.develop()
        return ripples.picture()

    def score(self, points, rng):
        return np.array([[colour_error(self._target, self.grow(point))] for point in points])

    def verify(self, genome):
        return Outcome(self.config, genome, float(colour_error(self._target, self.grow(genome))))


class WavesTraining(embryo.Training):
    def __init__(self, task, workers):
        super().__init__(task, workers)
        self.target = task.inputs.targets[0]
        self.distance = Distance(task.settings[WavesConfig], self.target.picture)

    def train(self, phases):
        zeros = np.zeros(self.distance.size)

        def search(tracker):
            attempt = Attempt("waves", self.distance, (tracker.start or blank).genome)
            tracker.run(attempt, CmaEs(attempt, 0.1, 12, CmaesSettings(), tracker.rng))

        blank = self.distance.verify(zeros)
        best = phases.run(search, fallback=lambda: blank)
        grown = {"target": self.target, "picture": self.distance.grow(best.genome), "steps": 5}
        return embryo.PictureResult(best=best, record=phases.record(), **grown)

    def verify(self, genomes):
        return self.distance.verify(genomes["best.params"].genome)


class Waves(embryo.Model):
    name = "waves"
    groups = (WavesConfig,)
    derived_keys = "width", "height"

    def read(self, settings, sources):
        pictures = Pictures.gather(settings, sources)
        height, width = pictures.targets[0].picture.shape
        return settings.with_values(width=width, height=height), pictures

    def training(self, task, workers):
        return WavesTraining(task, workers)

    def load(self, params, file, options):
        return Ripples(config_of(params, WavesConfig), params.genome)
