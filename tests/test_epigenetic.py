"""Epigenetic Tracking and POET."""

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
from embryo.models.epigenetic.landscapes.classifier import ClassifierLandscape
from embryo.models.epigenetic.landscapes.function import FunctionLandscape
from embryo.models.epigenetic.landscapes.painting import PaintingLandscape
from embryo.models.epigenetic.network import HINGE
from embryo.models.epigenetic.settings import BodyConfig
from embryo.models.epigenetic.training.backprop import slopes
from embryo.workers import Workers

mappings = st.sampled_from(["aligned", "random"])


def random_genes(body, rng, count):
    codes, channels = body.stems.codes[body.stems.codes >= 0], body.tissue.values.shape[1]
    return np.array([
        [body.steps, rng.choice([*codes, 999]), rng.choice([0, 0, 1, 2]), *rng.uniform(-2, 2, 2),
         *rng.uniform(0.4, 9, 2), rng.uniform(0, 3), *rng.integers(-8, 9, 2), *rng.random(channels)]
        for _ in range(count)
    ])  # fmt: skip


def plain_stage(body, genes):
    """The values, life and parameters after a stage, site by site."""
    tissue, shape = body.tissue, (body.height, body.width)
    values, alive, parameters = (a.reshape(*shape, -1).copy() for a in tissue[:3])
    for _, code, kind, dx, dy, a, b, angle, to_x, to_y, *value in genes:
        for centre in np.argwhere(body.stems.codes == code) + np.array([dy, dx]):
            y, x = np.indices(shape)
            turned = ((x - centre[1]) + 1j * (y - centre[0])) * np.exp(-1j * angle)
            row, column = np.clip(centre.astype(int), 0, np.array(shape) - 1)
            fenced = y // tissue.region_height == row // tissue.region_height
            fenced &= x // tissue.region_width == column // tissue.region_width
            inside = fenced & ((turned.real / a) ** 2 + (turned.imag / b) ** 2 <= 1)
            free = set(map(tuple, np.argwhere(fenced & ~inside)))
            if kind < 2:
                values[inside], alive[inside] = np.multiply(value, 1 - kind), kind == 0
            for here in map(tuple, np.argwhere(inside & (kind == 2))):
                if (there := (here[0] + int(to_y), here[1] + int(to_x))) in free:
                    parameters[here], parameters[there] = parameters[there][0], parameters[here][0]
    return values, alive, parameters


def scores_of(weights, pixels):
    """The formula that weights.npz promises."""
    squash = np.tanh if str(weights["activation"]) == "tanh" else lambda x: np.maximum(x, 0)
    inputs = pixels.reshape(len(pixels), -1) / 255 - weights["input_mean"]
    pairs = zip(weights["w1"], weights["w2"], strict=True)
    return np.array([np.tanh(w2 @ squash(w1 @ inputs.T)).mean(0) for w1, w2 in pairs]).T


def loss_of(weights, images, hinge):
    scores, own = scores_of(weights, images.pixels), images.labels[:, None] == weights["classes"]
    margins = scores[own] - np.where(own, -9, scores).max(1)
    published = 0.75 * margins + 0.25 * np.sign(margins.round(9))
    shortfalls = np.maximum(HINGE - (scores[own][:, None] - scores), 0)[~own]
    return (shortfalls**2).sum() / len(scores) if hinge else (1.75 - published).mean()


def small_classifier(rng, **config):
    images = Images(rng.integers(0, 256, (150, 4, 3), np.uint8), rng.choice([2, 5, 7], 150))
    mean = tuple(rng.integers(0, 255, 12).tolist())
    sizes = {"shape": (4, 3), "classes": (2, 5, 7), "hidden": 5, "outputs": 4, "reach": 3}
    return BodyConfig(model="poet", input_mean=mean, **sizes | config), images


@settings(max_examples=25)
@given(seeds, st.sampled_from(["epigenetic", "aligned", "random"]))
def test_development_follows_the_rules_and_repeats_from_the_genes(seed, kind):
    rng, genome = np.random.default_rng(seed), []
    config = BodyConfig(model="epigenetic", shape=(17, 23, 3), reach=3)
    body = Body(config if kind == "epigenetic" else small_classifier(rng, mapping=kind)[0])
    for _ in range(5):
        genome.append(genes := random_genes(body, rng, 3))
        expected = plain_stage(body, genes)
        body.undergo(body.events_of(genes))
        assert all(
            np.array_equal(a.ravel(), b.ravel())
            for a, b in zip(body.tissue, expected, strict=False)
        )
        codes, alive = body.stems.codes, body.tissue.alive.reshape(body.height, -1)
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
    events = random_genes(painting.body, rng, 5)[:, 2:] * [0, *[1] * (painting.body.columns - 3)]
    painting.begin_contest(rng)
    quick = painting.contest(events[None])[0]
    np.testing.assert_allclose(quick, [painting.gain(event[None]) for event in events], atol=1e-12)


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
    found, (pixels, labels) = result_in("run"), demo_dataset().test
    chosen = np.isin(labels, (common | extra)["classes"])
    files = {"weights.npz": found} | (
        {"run/backprop.npz": found["backprop"]} if "backprop" in extra else {}
    )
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
def test_back_propagation_has_the_right_slopes(activation):
    rng = np.random.default_rng(0)
    config, images = small_classifier(rng, activation=activation)
    network = Body(config).network()
    network = network._replace(
        w1=rng.normal(size=network.w1.shape), w2=rng.normal(size=network.w2.shape)
    )
    for name, slope in zip(["w1", "w2"], slopes(network, images), strict=True):
        direction = rng.normal(size=slope.shape)

        def loss(weights, name=name):
            return loss_of(network._asdict() | {name: weights}, images, True)

        assert np.vdot(slope, direction) == pytest.approx(
            derivative_along(direction, loss, getattr(network, name)), 1e-4
        )


def test_any_function():
    goal, calls = np.kron([[-3.0, 2], [1, 0]], np.ones((20, 20))), []

    def distance(x):
        calls.append(x)
        return np.square(x - goal).mean() - 5

    result = embryo.minimize(distance, goal.shape, scale=3, evaluations=4000, seed=1, output="run")
    assert -4.7 > result.fitness == pytest.approx(distance(result.vector))
    assert (result.evaluations, calls[0].any()) == (4000, False)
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
    for damaged, message in (
        (words[:-1], "found 32"),
        ([*words[:5], "0", *words[6:]], "gene 1 is out"),
    ):
        Path("run/best.params").write_text(f"{' '.join(damaged)}\n{trailer}")
        assert message in refusal("view", "run", "--export", "x.png")
