"""What a run folder holds for a resumed run, and how its search can go on."""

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

_SAME_SCORE = 0.01  # the relative difference that another machine's rounding could make


class Recall:
    """Reads a folder, and scores its best genome again. It writes nothing.

    Attributes:
        genomes: those that the folder holds.
        best: their outcome now.
        checkpoint: where the search goes on from.
        note: that, in words.
        state_lost: whether that is the best genome, and not the search's exact state.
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
        elif (code or may_hide_a_fitness(record)) and not any(map(is_noisy, code.values())):
            self._check_score(record)

    def go_on_from_best(self, cause: str) -> None:
        """Give up the checkpoint."""
        if not self.genomes:
            self.checkpoint = Checkpoint(self._initial)
            self.note = f"starting again, as {cause} and no genome was saved"
            return
        spent, seconds = self._folder.history.spent()
        counts = [Counts(*each) for each in spent]
        self.checkpoint = Checkpoint(self.genomes, counts, seconds, warm=True)
        self.note = f"cannot resume exactly, as {cause}: going on from the best genome"
        self.state_lost = True

    def _check_score(self, record: Record) -> None:
        """Refuse to go on under other code than the run had, which its name may not show."""
        if not self.best:
            return
        scores = [params.score for params in self.genomes.values() if params.score is not None]
        recorded = scores[::-1] or recorded_scores(record)
        now = self.best.fitness
        same = (math.isclose(then, now, rel_tol=_SAME_SCORE, abs_tol=1e-9) for then in recorded)
        if recorded and not any(same):
            change = f"its best genome scored {recorded[-1]:.6g}, and now scores {now:.6g}"
            advice = "pass the code that it had, or start a new run from it with initial_genome"
            raise InputError(f"cannot resume: {change}; {advice}", record.path)
