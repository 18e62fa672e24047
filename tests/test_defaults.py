"""Which route a run takes when none is named, and what it says about its weights."""

from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import BANDS, NOISE, ROOT, result_in, save

import embryo

LARGE = np.repeat([[0.0] * 25 + [1.0] * 24], 4, 0)


@pytest.mark.parametrize(("picture", "settings", "stages"), [
    (LARGE[:, :48], {}, "growing"),
    (LARGE, {}, "scaffold"),
    (LARGE.T, {"search": "gradient"}, "scaffold"),
    (LARGE, {"search": "cmaes"}, "growing"),
    (LARGE, {"hidden": 2}, "growing"),
    (LARGE, {"diffuse": False}, "growing"),
    (LARGE, {"chemicals": 1}, "growing"),
    (LARGE, {"initial_x": 0.1}, "growing"),
    (LARGE, {"sizes": [48, 49]}, "growing"),
])  # fmt: skip
def test_the_stages_follow_the_size_and_the_search(picture, settings, stages):
    assert embryo.optimize(picture, evaluations=1, **settings).plan.stages == stages


@pytest.mark.parametrize(
    ("settings", "message"), [({"diffuse": False}, "diffusion"), ({"sizes": [8, 9]}, "one size")]
)
def test_a_scaffold_that_does_not_fit_is_refused(settings, message):
    with pytest.raises(embryo.InputError, match=message):
        embryo.optimize(BANDS, stages="scaffold", **settings)


@pytest.mark.parametrize("search", [[], ["--search", "hybrid"]])
def test_a_cmaes_conf_always_grows(command, search):
    Path("cmaes.conf").write_text("stopMaxFunEvals 1")
    command("optim", save(Path("large.png"), LARGE), "-c", "cmaes.conf", "-o", "run", *search)
    assert result_in("run")["stages"] == "growing"


def test_the_header_says_why_a_large_picture_gets_the_scaffold(command):
    large = save(Path("large.png"), LARGE)
    assert "default above 48 pixels" in command("optim", large, "--evaluations", 1)[1]
    chosen = command("optim", large, "--evaluations", 1, "--set", "stages=scaffold")[1]
    assert "default above" not in chosen


@pytest.mark.parametrize(("flags", "provenance"), [
    ("", "learnt"), ("--search cmaes", "evolved"), ("--set stages=scaffold", "constructed"),
    ("--search cmaes --set stages=scaffold", "constructed"),
])  # fmt: skip
def test_it_names_one_provenance(command, bands, flags, provenance):
    output = command("optim", bands, "-o", "run", "--evaluations", 48, *flags.split())[1]
    assert result_in("run")["provenance"] == provenance
    assert [word for word in ("learnt", "evolved") if f"was {word}" in output] == (
        [] if provenance == "constructed" else [provenance]
    )
    assert f"1 {provenance}" in command("report", "run")[1]


def test_evolving_a_learnt_genome_does_not_make_it_evolved(grown):
    result = embryo.optimize(1 - BANDS, search="cmaes", initial_genome=grown.folder, generations=3)
    assert result.provenance == "learnt"


@pytest.mark.parametrize(("flags", "remedies"), [
    ("", ["more time", "scaffold"]),
    ("--search cmaes", ["more time", "larger network", "gradients", "scaffold"]),
    ("--set stages=scaffold --set hidden=8", ["more time", "larger network"]),
])  # fmt: skip
def test_a_run_that_falls_short_names_what_would_help(command, hard, flags, remedies):
    output = command("optim", hard, "--evaluations", 24, *flags.split())[1]
    (advice,) = (line for line in output.splitlines() if "might help" in line)
    every = "more time", "larger network", "gradients", "scaffold"
    assert [each for each in every if each in advice] == remedies


def test_no_weight_of_a_widened_genome_is_left_at_zero():
    result = embryo.optimize(NOISE, seed=1)
    assert len(result.genome) > 577
    assert result.genome.all()


def test_training_under_noise_withstands_it():
    """The noisy steps are the reference's, with random numbers of their own."""
    result = embryo.optimize(BANDS, noise=0.05, update_rate=0.5, seed=1)
    config, rng = result.best.config, np.random.default_rng(0)
    values = reference.develop(config, result.genome, 0)
    for _ in range(200):
        stepped = reference.step(config, result.genome, values)
        values = rng.normal(np.where(rng.random(BANDS.shape) < 0.5, stepped, values), 0.05)
    assert reference.colour_error(BANDS, reference.picture(config, result.genome, values)) < 0.005
    assert result.targets[0].error < result.targets[0].noisy_error < 0.005


def test_a_huge_picture_is_reproduced_to_its_corners():
    square = np.pad(np.ones((70, 70)), 57)
    result = embryo.optimize(square, seed=1)
    assert (result.reproduced, result.constructed) == (True, True)


def test_grey_edges_under_noise_do_not_keep_a_search_going():
    disc = ROOT / "targets/disc.pgm"
    result = embryo.optimize(disc, resize=16, noise=0.01, update_rate=0.5, seed=1)
    assert (result.reproduced, result.evaluations < 8000) == (True, True)
    assert result.targets[0].noisy_error < 0.001
