"""A model's search for one task."""

from abc import ABC, abstractmethod

import msgspec
import numpy as np
from msgspec import Struct

from embryo.formats.params import BEST, Genomes, Params, params_text
from embryo.interface.phases import Phases
from embryo.interface.result import Result
from embryo.interface.task import Task
from embryo.search.objective import Outcome
from embryo.search.tracker import Progress
from embryo.workers import Workers


class Training(ABC):
    """What `Model.training` returns. It touches no file and prints nothing.

    Args:
        task: What to search for.
        workers: The threads that it may use.

    Attributes:
        task: What to search for.
        workers: The threads that it may use.
        settings: The task's settings. A subclass replaces them once it has made the choices that
            they leave open, so that the run folder records those choices.
        phase_headings: What the command prints before each phase but the first.

    Example:
        CONTRIBUTING.md walks through a whole model, with its training.
    """

    phase_headings: tuple[str, ...] = ()

    def __init__(self, task: Task, workers: Workers) -> None:
        self.task = task
        self.settings = task.settings
        self.workers = workers

    @abstractmethod
    def train(self, phases: Phases) -> Result:
        """Search, with one call of `phases.run` for each phase.

        Args:
            phases: Keeps the budget, the checkpoint and the best genome.

        Returns:
            What was found.
        """

    @abstractmethod
    def verify(self, genomes: Genomes) -> Outcome:
        """Verify saved genomes again, for a resumed run or a warm start.

        Args:
            genomes: By the names of their files; `genomes["best.params"]` for most models.

        Returns:
            Their outcome under this task.
        """

    def header(self) -> list[str]:
        """Say what is about to be done.

        Returns:
            The lines that `embryo-optim` begins with.
        """
        names = ", ".join(each["name"] for each in self.task.inputs.describe())
        return [f"model: {self.settings.model}, on {names}", f"seed: {self.settings.get('seed')}"]

    def identities(self) -> dict[str, str]:
        """Identify the user's code, so that a run is not resumed with other code.

        Returns:
            For each plug-in that decides the scores, a text from `identify` or `name_of`.
        """
        return {}

    def files(self, best: Outcome, run: str) -> dict[str, str]:
        """Say how a result is saved.

        Args:
            best: The best genome so far.
            run: The name of the run's folder.

        Returns:
            The texts of its params files, by file name.
        """
        params = self.params(best.genome, best.config, run)
        return {BEST: params_text(params._replace(provenance=best.provenance, score=best.fitness))}

    def generation_file(self, progress: Progress, run: str) -> tuple[str, Params]:
        """Say how a generation's best genome is saved, under `-g` or `keep_generations`.

        Args:
            progress: The generation.
            run: The name of the run's folder.

        Returns:
            The file's name, to which the generation's number is added, and its content.
        """
        return BEST, self.params(progress.genome, progress.config, run)

    def params(self, genome: np.ndarray, config: Struct, run: str) -> Params:
        """Put together the content of a params file.

        Args:
            genome: Its numbers.
            config: The settings that it needs to be replayed.
            run: The name of the run's folder.

        Returns:
            The genome, with a trailer that names the model, the config and the run.
        """
        return Params(genome, {"model": self.settings.model} | msgspec.to_builtins(config), run)
