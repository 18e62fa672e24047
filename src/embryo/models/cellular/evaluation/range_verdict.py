"""The verdict on a genome that has to grow its pictures at every size in a range."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from embryo import fitness
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.workers import Workers


class RangeVerdict(Verdict):
    """It is solved or reproduced only if that holds at every size.

    Self-repair takes many trials, and is tested at the least, the middle, the greatest and the
    problem's own size. Each score is the worst of any size. The pictures and their errors are of
    the problem's own size.

    Attributes:
        by_side: the verdict at each longer side.
    """

    def __init__(self, problem: Problem, genome: np.ndarray) -> None:
        super().__init__(problem, genome)

        def verdict_at(side: int) -> Verdict:
            alone = Workers(1, lambda: problem.workers.before_job())  # the sizes share the threads
            scaled = replace(problem.scaled(side), sizes=None, workers=alone, memo={})
            return Verdict(scaled, genome)

        verdicts = self._in_parallel(verdict_at, problem.sides)
        self.by_side = dict(zip(problem.sides, verdicts, strict=True))
        self.monitor_content = np.all([each.monitor_content for each in verdicts], 0)
        self.solved = np.all([each.solved for each in verdicts], 0)
        self.reproduced = np.all([each.reproduced for each in verdicts], 0)
        self.scores = np.max([each.scores for each in verdicts], 0)
        self.fitness = float(fitness.combine(self.scores, problem.combine))

    @cached_property
    def repairs(self) -> np.ndarray:
        return self.solved & np.all(self._in_parallel(lambda each: each.repairs, self._tested), 0)

    @cached_property
    def _seems_to_repair(self) -> bool:
        return all(self._in_parallel(lambda each: each._seems_to_repair, self._tested))

    @property
    def _tested(self) -> list[Verdict]:
        """Those whose self-repair is tested, the costliest first."""
        sides = self.problem.sides
        chosen = {sides[0], sides[len(sides) // 2], sides[-1], self.problem.side}
        return [self.by_side[side] for side in sorted(chosen, reverse=True)]

    @cached_property
    def _attained_psnr(self) -> float:
        return min(each._attained_psnr for each in self.by_side.values())

    def _in_parallel[Item, Value](
        self, work_out: Callable[[Item], Value], items: Sequence[Item]
    ) -> list[Value]:
        found: dict[int, Value] = {}

        def work(worker: int, job: int) -> None:
            found[job] = work_out(items[job])

        self.problem.workers.run(work, len(items))
        return [found[job] for job in range(len(items))]


def verdict_on(problem: Problem, genome: np.ndarray) -> Verdict:
    """Replay a genome at the problem's size, or at all its `sizes`."""
    return RangeVerdict(problem, genome) if problem.sizes else Verdict(problem, genome)
