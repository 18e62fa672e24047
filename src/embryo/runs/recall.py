"""Decides where a resumed run goes on from.

A run with a usable checkpoint does exactly what an unbroken run would. Any other goes on from its
best saved genome with what is left of the budget, or starts again if it saved no genome.
"""

import contextlib
import math

from embryo.errors import InputError
from embryo.formats.params import Genomes
from embryo.interface.identities import is_noisy
from embryo.interface.model import Model
from embryo.interface.training import Training
from embryo.runs.checkpoints import Checkpoint, UnusableError
from embryo.runs.first_release import may_hide_a_fitness, recorded_scores
from embryo.runs.folder import CHECKPOINT, RunFolder
from embryo.runs.genomes import read_genomes
from embryo.runs.record import Record
from embryo.search.objective import Outcome
from embryo.search.tracker import Counts

_SAME_FITNESS = 0.01  # the relative difference that another machine's rounding could make
_SAME_FITNESS_NEAR_ZERO = 1e-9  # an absolute difference, for fitnesses as small as rounding errors


class Recall:
    """What a resumed run finds in its folder. It verifies the best genome, and writes nothing.

    Attributes:
        genomes: those that the folder holds.
        best: the outcome of verifying those genomes now, or None if there are none.
        checkpoint: where the search goes on from.
        note: a line that tells the user where the search goes on from.
        state_lost: whether the search goes on from the best genome, and so is not resumed exactly.
    """

    def __init__(
        self, folder: RunFolder, model: Model, training: Training, code: dict[str, str]
    ) -> None:
        """`code` has the identities of the run's plug-ins."""
        self._folder = folder
        self._initial = training.task.initial
        self.genomes: Genomes = {}
        self.state_lost = False
        try:
            self.checkpoint = Checkpoint.read(folder.path / CHECKPOINT)
            self.note = "resuming from the checkpoint"
            with contextlib.suppress(InputError):  # the checkpoint will restore damaged files
                self.genomes = read_genomes(folder.path, model)
        except UnusableError as error:
            self.genomes = read_genomes(folder.path, model)
            self.go_on_from_best(str(error))
        self.best: Outcome | None = training.verify(self.genomes) if self.genomes else None
        record = Record(folder.path)
        hashes = [each["sha256"] for each in training.task.inputs.describe()]
        if hashes != [each.sha256 for each in record.inputs]:
            self.go_on_from_best("this version reads its pictures differently")
            return
        has_plugins = bool(code) or may_hide_a_fitness(record)
        if has_plugins and not any(map(is_noisy, code.values())):
            self._check_fitness(record)

    def go_on_from_best(self, cause: str) -> None:
        """Replace the checkpoint with one that starts from the best genome, or afresh if none.

        `cause` is the reason that the user is given.
        """
        if not self.genomes:
            self.checkpoint = Checkpoint(self._initial)
            self.note = f"starting again, as {cause} and no genome was saved"
            return
        spent, seconds = self._folder.history.spent()
        counts = [Counts(*each) for each in spent]
        self.checkpoint = Checkpoint(self.genomes, counts, seconds, warm=True)
        self.note = f"cannot resume exactly, as {cause}: going on from the best genome"
        self.state_lost = True

    def _check_fitness(self, record: Record) -> None:
        """Refuse to go on if the best genome's fitness now differs from every recorded one.

        Such a difference means that a plug-in has changed, although its identity has not.
        """
        if not self.best:
            return
        saved = [params.score for params in self.genomes.values() if params.score is not None]
        recorded = saved[::-1] or recorded_scores(record)  # the message quotes the last
        now = self.best.fitness
        if recorded and not any(_is_same_fitness(then, now) for then in recorded):
            change = f"its best genome scored {recorded[-1]:.6g}, and now scores {now:.6g}"
            advice = "pass the code that it had, or start a new run from it with initial_genome"
            raise InputError(f"cannot resume: {change}; {advice}", record.path)


def _is_same_fitness(then: float, now: float) -> bool:
    return math.isclose(then, now, rel_tol=_SAME_FITNESS, abs_tol=_SAME_FITNESS_NEAR_ZERO)
