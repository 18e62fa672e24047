"""What each search delivers."""

import csv

import numpy as np
import pytest
import reference
from conftest import BANDS, NOISE

import embryo

PAIR = [BANDS, 1 - BANDS]


def assert_grows_and_heals(result, targets):
    """It comes back from a wipe, and from four of five doses of noise that it has never met."""
    config, genome, rng = result.best.config, result.genome, np.random.default_rng(7)

    def settle(values, j):
        for _ in range(64):
            values, before = reference.develop(config, genome, 16, j, values), values
            if before is not None and abs(values - before).max() < 1e-5:
                break
        error = reference.colour_error(targets[j], reference.picture(config, genome, values))
        return values, error < 0.01

    for j in range(len(targets)):
        grown, solved = settle(None, j)
        assert solved
        assert settle(grown * (np.arange(config.width) < config.width / 3), j)[1]
        assert sum(settle(rng.normal(grown), j)[1] for _ in range(5)) >= 4


@pytest.mark.parametrize("signal", ["input", "cutting", "scaling", "alternation"])
def test_one_genome_grows_two_pictures(signal):
    result = embryo.optimize(PAIR, signal=signal, seed=1)
    assert (result.plan.search, result.solved) == ("hybrid", True)
    assert_grows_and_heals(result, PAIR)


@pytest.mark.parametrize("settings", [
    {"stages": "scaffold"}, {"stages": "direct", "search": "gradient"}, {"hidden": [6, 5]},
    {"hidden": [9, 6], "stages": "scaffold"}, {"combine": "funnel"}, {"combine": "mean"},
])  # fmt: skip
def test_descent_solves_a_pair(settings):
    result = embryo.optimize(PAIR, signal="cutting", seed=1, **settings)
    assert result.provenance == ("constructed" if "scaffold" in settings.values() else "learnt")
    assert_grows_and_heals(result, PAIR)


@pytest.mark.parametrize("search", ["hybrid", "cmaes"])
def test_an_echo_state_network_is_solved_and_replayed(search):
    result = embryo.optimize(
        BANDS, controller="esn", search=search, seed=1, states=6, repair=False, output="run"
    )
    body = embryo.load("run")
    body.develop()
    assert reference.colour_error(BANDS, body.picture()) == pytest.approx(result.targets[0].error)
    assert result.solved


def test_the_reservoir_has_its_density_and_radius():
    esn = embryo.ESN(20, density=0.25, spectral_radius=0.7, seed=3)
    reservoir = esn.layers(esn.genome)[0][:20, 1:21]
    assert np.count_nonzero(reservoir) == 100
    assert len(np.unique(abs(reservoir))) == 2
    assert abs(np.linalg.eigvals(reservoir)).max() == pytest.approx(0.7)
    assert esn.size == (1 + 22) + 2 * (1 + 20)


@pytest.mark.parametrize("stages", ["growing", "scaffold"])
def test_the_network_grows_with_the_picture_unless_its_size_is_given(stages):
    plain, detailed = (embryo.optimize(each, stages=stages, seed=1) for each in (BANDS, NOISE))
    assert len(plain.genome) < len(detailed.genome)
    assert detailed.targets[0].psnr >= 40
    assert len(embryo.optimize(NOISE, stages=stages, hidden=8, evaluations=1500).genome) == 111


def test_a_budget_gains_decibels():
    usual, longer = (
        embryo.optimize(NOISE, stages="scaffold", seed=1, evaluations=n) for n in (None, 50_000)
    )
    assert longer.targets[0].psnr > usual.targets[0].psnr + 5


@pytest.mark.parametrize("search", ["hybrid", "pareto"])
@pytest.mark.parametrize("stages", ["scaffold", "growing", "direct"])
def test_every_search_keeps_its_seed_and_budget(search, stages):
    targets = [np.kron(picture, np.ones((4, 4), np.uint8)) for picture in (NOISE, ~NOISE)]
    common = {"search": search, "stages": stages, "states": 30, "hidden": 80, "evaluations": 70}
    np.random.seed(5)
    one, two = (embryo.optimize(targets, seed=0, threads=n, max_steps=30, **common) for n in (1, 2))
    assert np.array_equal(one.genome, two.genome)
    assert (one.evaluations, one.stop) == (70, "evaluations")
    assert np.random.random() == np.random.RandomState(5).random()


@pytest.mark.parametrize("stages", ["growing", "scaffold"])
def test_a_pareto_search_saves_its_front(stages):
    settings = {"search": "pareto", "stages": stages, "generations": 400}
    result = embryo.optimize(PAIR, seed=1, output="run", **settings)
    with open("run/front.csv") as file:
        rows = list(csv.DictReader(file))
    front = np.array([[float(row[f"fitness_{j}"]) for j in (0, 1)] for row in rows])
    assert len(front) > 3
    assert (np.diff(front[:, 0]) > 0).all()
    assert (np.diff(front[:, 1]) < 0).all()
    assert front.min(0).max() < 0.05  # a flat picture has 0.25
    body = embryo.load(f"run/{rows[0]['params']}")
    body.develop()
    assert reference.colour_error(BANDS, body.picture()) == pytest.approx(float(rows[0]["error_0"]))
    assert (result.folder / "front.png").exists()


def test_searches_that_cannot_serve_say_so():
    with pytest.raises(embryo.InputError, match="two or more targets"):
        embryo.optimize(BANDS, search="pareto")
    with pytest.raises(embryo.InputError, match="custom controller or fitness"):
        embryo.optimize(BANDS, search="gradient", fitness=lambda target, picture: 0)


def test_a_fixed_number_of_steps_is_learnt_to_rest_and_to_repair():
    result = embryo.optimize(BANDS, monitor="fixed", fixed_steps=20, seed=1)
    assert (result.reproduced, result.targets[0].repairs) == (True, True)


def test_the_scale_of_a_custom_fitness_does_not_end_attempts_early():
    def tiny(target, picture):
        return 1e-9 * np.square(target - picture).mean()

    stages = []
    embryo.optimize(
        NOISE, fitness=tiny, hidden=2, generations=5, progress=lambda p: stages.append(p.stage)
    )
    assert len(set(stages)) == 1
