"""Solved, reproduced and repairs mean one thing each, and no shortcut changes them."""

import csv
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import reference
from conftest import BANDS, FAULTS, NOISE, result_in, save
from hypothesis import given, settings
from hypothesis import strategies as st

import embryo
from embryo.formats.pictures.reading import read_picture
from embryo.models.cellular.development import automaton
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.evaluation import robustness
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.trials import Trials, trials_of
from embryo.models.cellular.evaluation.verdict import Verdict
from embryo.models.cellular.objectives.cores import grown_scaffold
from embryo.models.cellular.objectives.readout import ReadoutFitness
from embryo.models.cellular.settings import CellularConfig

DOT = np.repeat([[0.0] * 16 + [1.0] * 16], 32, 0)
DOT[9, 5] = 1


def blank_problem(config):
    shape = config.targets, 1, config.width * config.height
    return Problem(Automaton.of(config), np.zeros(shape))


def test_only_a_solved_picture_repairs(command, hard):
    output = command("optim", hard, "-o", "run", "--evaluations", 1)[1]
    assert "repairs" not in output
    assert result_in("run")["targets"][0]["repairs"] is False


def test_a_missing_dot_is_solved_but_not_reproduced(command):
    flags = "-s", 1, "--set", "hidden=3", "--set", "stages=scaffold", "-o", "run"
    output = command("optim", save(Path("dot.png"), DOT), *flags)[1]
    result = result_in("run")
    assert (result["solved"], result["reproduced"], result["stop"]) == (True, False, "stalled")
    assert "NOT reproduced" in output
    assert "1 pixel is off by more than 0.25 (the worst by 1.00, at x=5, y=9)" in output
    body = embryo.load("run")
    grown = reference.develop(body.automaton.config, body.controller.genome, 300)
    picture = reference.picture(body.automaton.config, body.controller.genome, grown)
    assert result["targets"][0]["worst_pixel"] == pytest.approx(abs(picture - DOT).max())


@pytest.mark.parametrize("model", ["cellular", "epigenetic"])
@pytest.mark.parametrize("name", ["one-dot.png", "long-bar.png"])
def test_a_run_aims_for_every_pixel(name, model):
    result = embryo.optimize(FAULTS / name, model=model, seed=3)
    body = result.embryo() if model == "cellular" else result.body
    assert (result.reproduced, result.stop) == (True, "reproduced")
    assert abs(body.picture() - read_picture(FAULTS / name)).max() <= 0.25


def test_cells_that_cannot_show_the_picture_are_not_called_a_success(command, hard):
    command(
        "optim", hard, "-o", "a", "--set", "grid=variable", "--set", "hidden=20", "--evaluations", 1
    )
    text = Path("a/best.cells.params").read_text().split(" ")
    always_merging = ["9", "1", *["0"] * (result_in("a")["weights"] - 1)]
    Path("x.cells.params").write_text(
        " ".join(always_merging) + "\n#" + " ".join(text).split("#")[1]
    )
    Path("x.params").write_bytes(Path("a/best.params").read_bytes())
    output = command("optim", hard, "-o", "b", "-s", 1, "--set", "initial_genome=x.params")[1]
    assert "NOT reproduced" in output
    assert "as close as the cells allow" in output
    assert (result_in("b")["solved"], result_in("b")["stop"]) == (False, "grid_limit")


def test_a_verdict_notices_a_picture_that_does_not_come_back():
    kind, genome = Automaton.of(CellularConfig(width=8, height=8, start="ones")), np.zeros(111)
    hidden, outputs = kind.controller.layers(genome)
    hidden[0, 1], outputs[0, 1], genome[1] = 3, 3, 5  # the state keeps its sign, and is the colour
    verdict = Verdict(Problem(kind, np.ones((1, 1, 64))), genome)
    assert (verdict.reproduced, verdict.repairs, verdict.success) == (True, False, None)


def test_ignoring_its_states_gets_a_genome_no_easier_trials():
    kind, genome = Automaton.of(CellularConfig(width=12, height=12, start="ones")), np.zeros(111)
    hidden, outputs = kind.controller.layers(genome)
    hidden[0, 2], outputs[1, 1] = 3, 3  # the first chemical follows its north side
    genome[2] = 5
    assert type(trials_of(Problem(kind, np.ones((1, 1, 144))), genome)) is Trials


def test_the_winner_is_certified_with_noise_that_the_search_never_saw():
    seeds, after_doses = [], Trials.after_doses
    with mock.patch.object(
        Trials, "after_doses", lambda self, seed: seeds.append(seed) or after_doses(self, seed)
    ):
        assert embryo.optimize(BANDS, stages="growing", seed=1).targets[0].repairs
    assert len(seeds) > 1
    assert seeds[-1] not in seeds[:-1]


scaffold_models = st.builds(
    CellularConfig,
    width=st.integers(1, 40),
    height=st.integers(1, 12),
    targets=st.integers(1, 3),
    signal=st.sampled_from(["input", "cutting"]),
    hidden=st.sampled_from([8, (5, 4)]),
    start=st.sampled_from(["zeros", "ramp", "random"]),
    window=st.sampled_from([1, 8]),
    max_steps=st.sampled_from([9, 120, 1024]),
)


def recoveries(trials):
    return *trials.after_wipes(), *trials.after_doses(1)


@settings(max_examples=40)
@given(scaffold_models, st.sampled_from([0, 0.1, 1, 10]))
def test_the_shortcuts_of_a_scaffold_equal_the_plain_replay(config, spread):
    problem, rng = blank_problem(config), np.random.default_rng(0)
    scaffold = ReadoutFitness(problem, grown_scaffold(problem)).readouts
    readout = rng.normal(0, spread, scaffold.size)
    genome = scaffold.genome(readout)
    np.testing.assert_allclose(scaffold.readout(genome), readout, atol=1e-6)
    quick, plain = trials_of(problem, genome), Trials(problem, genome)
    assert type(quick) is not Trials
    hurt = rng.normal(plain.grown.values.repeat(2, 0))
    for found, expected in (quick.grown, plain.grown), (quick.regrow(hurt), plain.regrow(hurt)):
        for part, plain_part in zip(found, expected, strict=True):
            np.testing.assert_allclose(part, plain_part, atol=1e-12)
    if plain.grown.settled.all() and config.window > 1:
        np.testing.assert_allclose(quick.held.values, plain.held.values, atol=1e-6)
        if config.max_steps == 1024:  # so its four trials stand for all
            for values in *recoveries(quick), *recoveries(plain):
                np.testing.assert_allclose(values, plain.grown.values, atol=1e-3)


def test_robustness_counts_the_steps_of_the_whole_embryo():
    body = embryo.optimize(BANDS, stages="scaffold", seed=1).embryo()
    quick = embryo.robustness(body, 3)
    with mock.patch.object(robustness, "trials_of", Trials):
        plain = embryo.robustness(body, 3)
    np.testing.assert_allclose(quick.noise + quick.wipes, plain.noise + plain.wipes, atol=1e-9)


@pytest.mark.parametrize("settings", [{"noise": 0.01}, {"update_rate": 0.25}])
def test_a_scaffolds_noisy_steps_do_as_much_harm_as_the_plain_replays(settings):
    problem = blank_problem(CellularConfig(width=40, height=40, **settings))
    readouts = ReadoutFitness(problem, grown_scaffold(problem)).readouts
    genome = readouts.genome(np.random.default_rng(0).normal(0, 0.5, readouts.size))
    plain = Trials(problem, genome)

    def harm(trials):
        replays = [trials.after_steps(150, seed=2 * seed) for seed in range(20)]
        return np.square(replays - plain.grown.values).mean((0, 1, 2, 4))

    np.testing.assert_allclose(harm(trials_of(problem, genome)), harm(plain), rtol=0.2)


@pytest.mark.parametrize(
    "settings", [{"stages": "direct"}, {"search": "cmaes", "grid": "variable"}]
)
def test_pausing_the_kernels_changes_nothing(settings):
    usual = embryo.optimize(NOISE, seed=1, evaluations=48, **settings)
    with mock.patch.object(automaton, "_WORK_PER_CALL", 120 * 511 * 40):
        paused = embryo.optimize(NOISE, seed=1, evaluations=48, **settings)
    assert paused.targets[0].steps == usual.targets[0].steps
    assert np.array_equal(paused.genome, usual.genome)


@pytest.mark.parametrize("search", ["hybrid", "cmaes"])
def test_the_history_ends_on_the_result(search):
    picture = np.kron(BANDS, np.ones((2, 2)))

    def stop(progress):
        if progress.generation == 30:
            raise KeyboardInterrupt

    result = embryo.optimize(
        picture, search=search, stages="growing", seed=1, output="run", progress=stop
    )
    with open("run/history.csv") as file:
        *_, before, last = csv.DictReader(file)
    assert float(before["fitness"]) >= float(last["fitness"]) == result.fitness


@pytest.mark.parametrize("size", [(1, 9), (9, 1), (2, 2), (1, 1)])
def test_every_wipe_hits_even_a_thin_picture(size):
    trials = Trials(blank_problem(CellularConfig(width=size[0], height=size[1])), np.full(111, 0.1))
    with mock.patch.object(Trials, "_healed", lambda _, starts: starts):
        assert trials.grown.values.all()
        assert not any(values.all() for values in trials.after_wipes())
