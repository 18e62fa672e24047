"""Epigenetic Tracking and POET: the kernels against plain NumPy, and then whole runs."""

from pathlib import Path

import numpy as np
import pytest
from conftest import NOISE, result_in, save
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_gradients import derivative_along
from test_kernels import seeds

import embryo
from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.demo import demo_dataset
from embryo.models.epigenetic.genes import EVENT
from embryo.models.epigenetic.kernels.events import APOPTOSIS, KIND, PROLIFERATION, SWAP
from embryo.models.epigenetic.landscapes.classifier import ClassifierLandscape
from embryo.models.epigenetic.landscapes.function import FunctionLandscape
from embryo.models.epigenetic.landscapes.painting import PaintingLandscape
from embryo.models.epigenetic.network import HINGE
from embryo.models.epigenetic.settings import BodyConfig
from embryo.models.epigenetic.training.backprop import gradients
from embryo.workers import Workers

mappings = st.sampled_from(["aligned", "random"])


def random_genes(body, rng, count):
    """Genes of every kind for the next stage. Some name a stem cell that is not there."""
    codes = [*body.stems.codes[body.stems.codes >= 0], 999]
    genes = []
    for _ in range(count):
        code = rng.choice(codes)
        kind = rng.choice([PROLIFERATION, PROLIFERATION, APOPTOSIS, SWAP])
        shift = rng.uniform(-2, 2, 2)
        semi_axes = rng.uniform(0.4, 9, 2)
        angle = rng.uniform(0, 3)
        swap_offset = rng.integers(-8, 9, 2)
        value = rng.random(body.tissue.values.shape[1])
        genes.append([body.steps, code, kind, *shift, *semi_axes, angle, *swap_offset, *value])
    return np.array(genes)


def plain_stage(body, genes):
    """The tissue's arrays after a stage, worked out site by site."""
    tissue = body.tissue
    shape = body.height, body.width
    values = tissue.values.reshape(*shape, -1).copy()
    alive = tissue.alive.reshape(shape).copy()
    parameters = tissue.parameters.reshape(shape).copy()
    y, x = np.indices(shape)
    for _, code, kind, dx, dy, a, b, angle, to_x, to_y, *value in genes:
        for centre in np.argwhere(body.stems.codes == code) + np.array([dy, dx]):
            turned = ((x - centre[1]) + 1j * (y - centre[0])) * np.exp(-1j * angle)
            row, column = np.clip(centre.astype(int), 0, np.array(shape) - 1)
            in_region = y // tissue.region_height == row // tissue.region_height
            in_region &= x // tissue.region_width == column // tissue.region_width
            inside = in_region & ((turned.real / a) ** 2 + (turned.imag / b) ** 2 <= 1)
            if kind == SWAP:
                partners = set(map(tuple, np.argwhere(in_region & ~inside)))
                for here in map(tuple, np.argwhere(inside)):
                    there = here[0] + int(to_y), here[1] + int(to_x)
                    if there in partners:
                        parameters[here], parameters[there] = parameters[there], parameters[here]
            else:
                values[inside] = value if kind == PROLIFERATION else 0
                alive[inside] = kind == PROLIFERATION
    return {"values": values, "alive": alive, "parameters": parameters}


def scores_of(weights, pixels):
    """The scores (image, class) by the formula that weights.npz promises."""
    activation = np.tanh if str(weights["activation"]) == "tanh" else lambda x: np.maximum(x, 0)
    inputs = pixels.reshape(len(pixels), -1) / 255 - weights["input_mean"]
    networks = zip(weights["w1"], weights["w2"], strict=True)
    return np.array([np.tanh(w2 @ activation(w1 @ inputs.T)).mean(0) for w1, w2 in networks]).T


def loss_of(weights, images, hinge):
    """The mean loss, by the formulas of docs/epigenetic.md."""
    scores = scores_of(weights, images.pixels)
    own = images.labels[:, None] == weights["classes"]
    if hinge:
        shortfalls = np.maximum(HINGE - (scores[own][:, None] - scores), 0)[~own]
        return (shortfalls**2).sum() / len(scores)
    margins = scores[own] - np.where(own, -np.inf, scores).max(1)
    published = 0.75 * margins + 0.25 * np.sign(margins.round(9))
    return (1.75 - published).mean()


def small_classifier(rng, **config):
    """The config of a tiny classifier, and random images for it."""
    images = Images(rng.integers(0, 256, (150, 4, 3), np.uint8), rng.choice([2, 5, 7], 150))
    mean = tuple(rng.integers(0, 255, 12).tolist())
    sizes = {"shape": (4, 3), "classes": (2, 5, 7), "hidden": 5, "outputs": 4, "reach": 3}
    return BodyConfig(model="poet", input_mean=mean, **sizes | config), images


@settings(max_examples=25)
@given(seeds, st.sampled_from(["epigenetic", "aligned", "random"]))
def test_development_follows_the_rules_and_repeats_from_the_genes(seed, kind):
    rng = np.random.default_rng(seed)
    if kind == "epigenetic":
        config = BodyConfig(model="epigenetic", shape=(17, 23, 3), reach=3)
    else:
        config, _ = small_classifier(rng, mapping=kind)
    body = Body(config)
    genome = []
    for _ in range(5):
        genes = random_genes(body, rng, 3)
        genome.append(genes)
        expected = plain_stage(body, genes)
        body.undergo(body.events_of(genes))
        for name, array in expected.items():
            assert np.array_equal(getattr(body.tissue, name).ravel(), array.ravel()), name
        codes = body.stems.codes
        alive = body.tissue.alive.reshape(body.height, -1)
        assert len(set(codes[codes >= 0])) == (codes >= 0).sum() == (alive & (codes >= 0)).sum()
        if kind == "epigenetic" and alive.any():
            gaps = np.argwhere(alive)[:, None] - np.argwhere(codes >= 0)
            assert np.hypot(*gaps.T).min(0).max() <= 3
    again = Body(body.config, np.vstack(genome))
    again.develop()
    assert np.array_equal(again.picture(), body.picture())
    assert np.array_equal(again.stems.codes, body.stems.codes)


def test_the_published_body():
    body = Body(BodyConfig(model="poet", shape=(28, 28), classes=(0, 1, 2, 3), mapping="random"))
    assert (body.width, body.height, (body.stems.codes >= 0).sum()) == (1000, 1000, 2500)
    assert np.bincount(body.tissue.parameters + 1)[1:].tolist() == [3] * 270_144


@settings(max_examples=30)
@given(seeds, mappings, st.sampled_from(["relu", "tanh"]), st.booleans())
def test_incremental_and_dense_losses_agree_after_any_events(seed, mapping, activation, hinge):
    rng = np.random.default_rng(seed)
    config, images = small_classifier(rng, mapping=mapping, activation=activation)
    landscape = ClassifierLandscape(config, images, hinge, Workers())
    for _ in range(12):
        genes = random_genes(landscape.body, rng, rng.integers(1, 6))
        landscape.freeze(genes, landscape.gain(landscape.body.events_of(genes)))
        dense = loss_of(landscape.body.arrays(), images, hinge)
        assert landscape.score == pytest.approx(dense, abs=2e-4 if hinge else 0.01)


@settings(max_examples=20)
@given(seeds, mappings)
def test_the_other_landscapes_keep_their_scores(seed, mapping):
    rng = np.random.default_rng(seed)
    goal = rng.random((14, 19, 3)[: 2 + seed % 2])
    painting = PaintingLandscape(BodyConfig(model="epigenetic", shape=goal.shape), goal, Workers())
    config = BodyConfig(model="poet", shape=goal.shape, mapping=mapping, scale=2)
    minimum = FunctionLandscape(config, lambda x: abs(x - goal).sum(), Workers())
    for landscape in [painting, minimum] * 6:
        genes = random_genes(landscape.body, rng, 2)
        landscape.freeze(genes, landscape.gain(landscape.body.events_of(genes)))
    assert minimum.score == pytest.approx(abs(minimum.body.arrays()["vector"] - goal).sum())
    cost = np.square(painting.body.picture() - goal).sum() + (~painting.body.tissue.alive).sum()
    assert painting.score == pytest.approx(cost / np.square(np.maximum(goal, 1 - goal)).sum())
    candidates = random_genes(painting.body, rng, 5)[None, :, EVENT:]
    candidates[..., KIND] = PROLIFERATION
    scored = painting.new_race(1, rng).score(candidates)
    site_by_site = [painting.gain(event[None]) for event in scored.events[0]]
    np.testing.assert_allclose(scored.gains[0], site_by_site, atol=1e-12)


@pytest.mark.parametrize("goal", ["painting", "classifier", "function"])
def test_a_race_changes_neither_its_candidates_nor_a_later_race(goal):
    rng = np.random.default_rng(0)
    if goal == "painting":
        config = BodyConfig(model="epigenetic", shape=(14, 19))
        landscape = PaintingLandscape(config, rng.random(config.shape), Workers())
    elif goal == "classifier":
        config, images = small_classifier(rng)
        landscape = ClassifierLandscape(config, images, True, Workers())
    else:
        config = BodyConfig(model="poet", shape=(14, 19))
        landscape = FunctionLandscape(config, lambda x: abs(x - 0.5).sum(), Workers())
    candidates = landscape.body.events_of(random_genes(landscape.body, rng, 60))[None]
    candidates[..., KIND] = PROLIFERATION
    original = candidates.copy()
    first_race = landscape.new_race(1, np.random.default_rng(1))
    second_race = landscape.new_race(1, np.random.default_rng(1))
    gains = first_race.score(candidates).gains
    assert gains.max() > 0
    assert np.array_equal(candidates, original)
    assert np.array_equal(second_race.score(candidates).gains, gains)


def test_a_painting_from_one_cell(command):
    y, x = np.indices((60, 90))
    picture = np.dstack([np.hypot(x - 30, y - 30) < 17, x > 70, abs(x - y - 20) < 2]) * 0.8
    flags = save(Path("p.png"), picture), "--set", "model=epigenetic", "-s", 1
    assert "# Reproduced" in command("optim", *flags, "-o", "run")[1]
    for name in "x.npy", "x.gif":
        assert command("view", "run", "--export", name, "--scale", 1)[0] == 0
    psnr = -10 * np.log10(np.square(np.load("x.npy") - picture).mean())
    assert 40 <= psnr == pytest.approx(result_in("run")["psnr"])
    assert embryo.load("run").tissue.alive.sum() == 1
    with Image.open("x.gif") as gif:
        gif.seek(gif.n_frames - 1)
        assert abs(np.asarray(gif.convert("RGB")) / 255 - np.load("x.npy")).max() < 0.05


@pytest.mark.parametrize(("extra", "worst"), [
    ({"backprop": 5}, 0.15),
    ({"classes": list(range(10)), "genes": 600}, 0.25),
    ({"mapping": "random", "activation": "tanh", "fitness": "margin"}, 0.3),
    ({"search": "sections", "genes": 200, "section": 5, "stage_generations": 6}, 0.4),
])  # fmt: skip
def test_a_classifier_learns_and_its_weights_give_its_error(command, extra, worst):
    common = {"model": "poet", "data": "demo", "classes": [7, 0, 4], "hidden": 12, "genes": 80}
    embryo.optimize(**common | extra, candidates=64, seed=1, output="run")
    assert command("view", "run", "--export", "weights.npz")[0] == 0
    found = result_in("run")
    pixels, labels = demo_dataset().test
    chosen = np.isin(labels, (common | extra)["classes"])
    files = {"weights.npz": found}
    if "backprop" in extra:
        files["run/backprop.npz"] = found["backprop"]
    for name, figures in files.items():
        weights = np.load(name)
        answers = weights["classes"][scores_of(weights, pixels[chosen]).argmax(1)]
        assert worst > (answers != labels[chosen]).mean() == pytest.approx(figures["test_error"])


def test_neither_the_test_images_nor_the_threads_change_the_genes():
    (x, y), (x_test, y_test) = demo_dataset()
    common = {
        "model": "poet",
        "classes": [1, 2],
        "hidden": 5,
        "genes": 20,
        "candidates": 64,
        "seed": 0,
    }
    one = embryo.optimize(data=(x, y, x_test, y_test), threads=1, **common)
    other = embryo.optimize(data=(x, y, 255 - x_test, y_test[::-1]), threads=3, **common)
    assert np.array_equal(one.genome, other.genome)
    assert one.test_error < other.test_error


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_back_propagation_has_the_right_gradients(activation):
    rng = np.random.default_rng(0)
    config, images = small_classifier(rng, activation=activation)
    network = Body(config).network()
    network = network._replace(
        w1=rng.normal(size=network.w1.shape), w2=rng.normal(size=network.w2.shape)
    )
    for name, gradient in zip(["w1", "w2"], gradients(network, images), strict=True):
        direction = rng.normal(size=gradient.shape)

        def loss(weights, name=name):
            return loss_of(network._asdict() | {name: weights}, images, True)

        assert np.vdot(gradient, direction) == pytest.approx(
            derivative_along(direction, loss, getattr(network, name)), 1e-4
        )


def test_any_function():
    goal = np.kron([[-3.0, 2], [1, 0]], np.ones((20, 20)))
    calls = []

    def distance(x):
        calls.append(x)
        return np.square(x - goal).mean() - 5

    result = embryo.minimize(distance, goal.shape, scale=3, evaluations=4000, seed=1, output="run")
    assert -4.7 > result.fitness == pytest.approx(distance(result.vector))
    assert result.evaluations == 4000
    assert not calls[0].any()
    body = embryo.load("run")
    body.develop()
    assert np.array_equal(body.arrays()["vector"], result.vector)
    assert embryo.minimize(np.sum, 50, genes=3).vector.shape == (50,)


@pytest.mark.parametrize(("arguments", "message"), [
    ("hard.pgm --set model=epigenetic --set states=2", "states is for model: cellular"),
    ("hard.pgm --set model=epigenetic --search cmaes", "search must be genes or sections"),
    ("hard.pgm hard.pgm --set model=epigenetic", "over the limit of 1"),
    ("hard.pgm --search genes", "search must be hybrid or"),
    ("--set model=poet", "needs data"),
    ("--set model=poet --set data=demo --set classes=[1,12]", "no training image of class 12"),
    ("--set model=poet --set data=demo --set classes=[1,1]", "different classes"),
    ("--set model=poet --set data=demo --set elites=64", "must be fewer"),
])  # fmt: skip
def test_bad_settings_are_refused(refusal, hard, arguments, message):
    assert message in refusal("optim", *arguments.split())


def test_damaged_genes_are_refused(refusal):
    embryo.optimize(NOISE, model="epigenetic", genes=3, output="run")
    numbers, trailer = Path("run/best.params").read_text().splitlines()
    words = numbers.split()
    cut_off = words[:-1]
    with_an_axis_of_0 = [*words[:5], "0", *words[6:]]
    for damaged, message in (cut_off, "found 32"), (with_an_axis_of_0, "gene 1 is out"):
        Path("run/best.params").write_text(f"{' '.join(damaged)}\n{trailer}")
        assert message in refusal("view", "run", "--export", "x.png")


@pytest.mark.parametrize("method", ["parameters", "network"])
def test_a_painting_says_that_it_has_no_weights(method):
    embryo.optimize(np.eye(8), model="epigenetic", genes=2, seed=1, output="run")
    with pytest.raises(embryo.InputError, match=f"no {method}"):
        getattr(embryo.load("run"), method)()
