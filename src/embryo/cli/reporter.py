"""What embryo-optim prints: lines for scripts on standard output, and a bar for people."""

import json
import os
import shlex
import sys
from typing import Self

from embryo.cellular.species import Species
from embryo.cli.bar import Bar
from embryo.cli.command import one_line
from embryo.runs.result import Result, TargetResult
from embryo.runs.run import Run
from embryo.search.tracker import Progress

_ADVICE = ", or the default search with the network's size left open"
_STOPS = {
    "reproduced": "the goal was reached",
    "stalled": "progress had ended",
    "converged": "the search had converged",
    "stop_fitness": "stop_fitness was reached",
    "evaluations": "the budget of evaluations was spent",
    "generations": "the budget of generations was spent",
    "time_limit": "the time was up",
    "interrupted": "it was interrupted",
}


class Reporter:
    """Prints the header on entry. When both outputs are a terminal, the bar replaces the lines."""

    def __init__(self, run: Run) -> None:
        self._run, self._stage = run, ""
        self._bar = Bar(run.settings.plan) if sys.stderr.isatty() else None
        self._lines = not (self._bar and sys.stdout.isatty())

    def __enter__(self) -> Self:
        run, model, plan = self._run, self._run.settings.model, self._run.settings.plan
        names = ", ".join(target.name for target in run.experiment.targets)
        kind = "grey" if model.channels == 1 else "RGB"
        self._comment(f"targets: {names} ({model.width}x{model.height}, {kind})")
        self._comment(f"search: {plan.search}, stages: {plan.stages}, seed: {plan.seed}")
        network = (
            "the smallest that does the job" if run.sizes_network else _network(run.problem.species)
        )
        self._comment(f"network: {network}")
        for note in run.experiment.notes + (
            _scaffold_note("are") if plan.stages == "scaffold" else []
        ):
            self._comment(note)
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def generation(self, progress: Progress) -> None:
        if self._bar:
            self._bar.progress = progress
        if self._lines:
            if progress.stage != self._stage:
                self._comment(f"stage: {progress.stage}")
                self._stage = progress.stage
            self._print(f"{progress.generation}\t{progress.best.fitness:.9g}")

    def summarise(self, result: Result) -> None:
        species = result.verdict.problem.species
        effort = f"{result.seconds:.1f} s and {result.evaluations:,} evaluations"
        verdict = "Reproduced" if result.solved else "NOT reproduced"
        limits = result.verdict.problem.limits
        lines = [f"{verdict}. Stopped after {effort}: {_STOPS[result.stop]}."]
        lines += [_outcome(*pair) for pair in zip(result.targets, limits, strict=True)]
        lines.append(f"network: {_network(species)}")
        if result.constructed:
            lines += _scaffold_note("were")
        elif result.plan.stages == "scaffold":
            lines.append("The scaffold did not win: no weight of this genome was constructed.")
        if result.front:
            lines.append(f"The Pareto front has {len(result.front)} genomes: see front.png.")
        if not result.solved and result.stop != "interrupted":
            lines.append(f"Try a longer --time-limit{'' if self._run.sizes_network else _ADVICE}.")
        if self._run.rescued:
            lines.append(
                f"The params files that the experiment held are now in {self._run.rescued}"
            )
        folder = str(result.folder)
        lines.append(f"Results: {folder} (best.png shows each target beside what grew)")
        lines.append(f"View: embryo-view {shlex.quote(folder)} --export growth.gif --noise 1")
        for line in lines:
            self._comment(line)
            if self._bar and self._lines:
                print(one_line(line), file=sys.stderr)
        self._print(f"===={result.fitness:.9g}")

    def _comment(self, text: str) -> None:
        self._print(f"# {one_line(text)}")

    def _print(self, line: str) -> None:
        try:
            print(line, flush=True)
        except OSError:  # the reader has gone, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._run.tracker.interrupt()


def _network(species: Species) -> str:
    model = species.model
    hidden = f", hidden={json.dumps(model.hidden)}" if model.controller == "mlp" else ""
    sizes = f"states={model.states}, chemicals={model.chemicals}{hidden}"
    return f"{model.controller}, {sizes}, {species.controller.size:,} weights"


def _outcome(target: TargetResult, limit: float) -> str:
    error = f"error {target.error:.2g} ({target.psnr:.1f} dB; solved is {limit:.2g} or less)"
    if not target.settled:
        return f"{target.name}: {error}, does not settle"
    repair = "repairs damage" if target.repairs else "does not repair damage"
    return f"{target.name}: {error}, settles in {target.steps} steps, {repair}"


def _scaffold_note(tense: str) -> list[str]:
    return [
        f"The weights of the chemical outputs and of one hidden neuron per chemical {tense}",
        "constructed, not evolved: they lay down gradients that tell a cell where it is.",
        "--set stages=growing evolves them all.",
    ]
