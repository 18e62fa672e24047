"""embryo.yaml, embryo.conf, cmaes.conf and params files."""

import contextlib
from pathlib import Path

import msgspec
import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from embryo import InputError
from embryo.formats.cmaes_conf import read_cmaes_conf
from embryo.formats.embryo_conf import read_embryo_conf
from embryo.formats.embryo_yaml import read_yaml
from embryo.formats.params import Params, read_params, write_params
from embryo.models.cellular.model import CellularModel
from embryo.models.cellular.settings import CellularConfig
from embryo.runs.experiment import load_experiment
from embryo.search.cmaes_settings import CmaesSettings
from embryo.settings import Settings
from embryo.settings.values import Entry

FILES = {
    "embryo.yaml": """targets: [bands.pgm]
hidden: 5
tolerance: 1e-9
diffuse: false
start: ramp
""",
    "embryo.conf": """# size
width = 12 height = 10
target.pic = bands|
#other|
controller(mlp.controller(nb.hidden.neurons = 5))
monitor( energy.monitor(window.size=6) )  nb.steps.max = 500
diffuse.chemicals = false different.init.values = true gui.output = false
""",
    "cmaes.conf": """% comment
N 22
# initialX 1:
   0.7
typicalX 1.0:  # one for all
   0.01
initialStandardDeviations 3:
   0.1 0.2
   .3
lambda 40
weights equal
stopMaxFunEvals 1e3
fac*maxFunEvals 2
stopMaxIter 1e299
seed 0
mucov 1
""",
}


def load(name, text, **overrides):
    Path(name).write_bytes(text.encode())
    overrides = {
        key: Entry(value) for key, value in {"seed": 1, "grid": "static", **overrides}.items()
    }
    if name == "cmaes.conf":
        return load_experiment(["bands.pgm"], config=Path(name), overrides=overrides)
    return load_experiment(folder=Path(), overrides=overrides)


def test_embryo_yaml(bands):
    config = load("embryo.yaml", FILES["embryo.yaml"], hidden=7).settings[CellularConfig]
    assert config == CellularConfig(
        width=12, height=10, hidden=7, tolerance=1e-9, diffuse=False, start="ramp", model_seed=1
    )


def test_embryo_conf(bands):
    config = load("embryo.conf", FILES["embryo.conf"]).settings[CellularConfig]
    assert config == CellularConfig(
        width=12,
        height=10,
        hidden=5,
        window=6,
        max_steps=500,
        diffuse=False,
        start="ramp",
        signal="cutting",
        model_seed=1,
    )


@pytest.mark.parametrize("names", ["a|b|", "a|b", "a | b", "a|\n  b|", '"a"|"b"', '"a|b"'])
def test_embryo_conf_keeps_its_2010_meaning(names):
    Path("one").write_text("target.pic = a|")
    Path("two").write_text(
        f"path = in target.pic = {names}\nmonitor(fixed.monitor(max.nb.steps = 3))"
    )
    one, two = (read_embryo_conf(Path(name)) for name in ("one", "two"))
    assert (one["grid"].value, two["grid"].value, two["signal"].value) == (
        "variable",
        "static",
        "cutting",
    )
    assert [Path(name) for name in two["targets"].value] == [Path("in/a.pgm"), Path("in/b.pgm")]
    assert (two["monitor"].value, two["fixed_steps"].value) == ("fixed", "3")


def test_cmaes_conf(bands):
    experiment = load("cmaes.conf", FILES["cmaes.conf"])
    cmaes, plan = experiment.settings[CmaesSettings], experiment.settings
    assert (cmaes.initial_x, cmaes.typical_x, cmaes.step_sizes) == (None, (0.01,), (0.1, 0.2, 0.3))
    assert (cmaes.population, cmaes.recombination) == (40, "equal")
    assert [plan.get(key) for key in ("search", "evaluations", "generations")] == [
        "cmaes",
        2000,
        None,
    ]
    assert "seed" not in read_cmaes_conf(Path("cmaes.conf"))[0]
    assert experiment.notes == ["no effect in cmaes.conf: N, mucov"]


def cmaes_values(path):
    return {key: entry.value for key, entry in read_cmaes_conf(path)[0].items()}


@pytest.mark.parametrize(("text", "expected"), [
    ("stopMaxFunEvals 1e1000\nfac*maxFunEvals 2\nstopMaxIter inf", {}),
    ("stopMaxFunEvals -1\nstopMaxIter -1\nstopFitness -1e-9\nupdatecov -1", {}),
    ("stopMaxFunEvals 10\nfac*maxFunEvals 1e1000", {}),
    ("lambda 0\nmu 0", {}),
    ("mu\nlambda 8", {"population": 8}),
    ("mu\n# sigma 1:\n 3", {}),
    ("lambda\n 8\nweights\n equal", {"population": 8, "recombination": "equal"}),
    ("lambda 8 offspring in 1 generation", {"population": 8}),
    ("weights linear", {"recombination": "lin"}),
    ("fac*damp 2", {"damping_factor": 2}),
    ("maxTimeFractionForEigendecomposition 1\nmaxTimeFractionForEigendecompostion 1", {}),
    ("stopTolUpXFactor 1e1000\nstopTolX inf", {"tol_up_x": 1e300, "tol_x": 1e300}),
    ("stopTolFun -1\nupdatecov 0", {"tol_fun": 0, "decompose_every": 1}),
    ("xstart 2 :\n 1\n 2 3\n 4", {"initial_x": (1, 2)}),
    ("sigma 2 9 is not read\n 1 2", {"step_sizes": (1, 2)}),
    ("mincoorstddev 1 9\n 1e-299", {"min_step_sizes": (1e-299,)}),
    ("initialX 1: 0.5\n# typicalX 1:\n 7", {"initial_x": (0.5,)}),
    ("initialX 2: 1\n# sigma is set elsewhere\n 2", {"initial_x": (1, 2)}),
])  # fmt: skip
def test_the_forms_of_c_cmaes(bands, text, expected):
    settings = load("cmaes.conf", text).settings
    assert cmaes_values(Path("cmaes.conf")).keys() == expected.keys()
    assert {key: settings.get(key) for key in expected} == expected


def test_a_negative_diagonal_phase_asks_for_the_formula():
    values = cmaes_values(ROOT / "tests/data/faults/no-limit.par")
    assert values == {"diagonal_generations": -1, "damping_factor": "1"}
    Path("cmaes.conf").write_text("diagonalCovarianceMatrix -7")
    assert cmaes_values(Path("cmaes.conf")) == {"diagonal_generations": -1}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("resave", [
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace(" ", "\t"),
    lambda text: text.replace("\n", "  \n\n").rstrip(),
    lambda text: text.upper().replace("BANDS", "bands").replace("PGM", "pgm"),
])  # fmt: skip
def test_files_as_people_save_them(bands, name, resave):
    assert load(name, resave(FILES[name])).settings == load(name, FILES[name]).settings


@pytest.mark.parametrize(("name", "line", "message"), [
    ("embryo.yaml", "hidden: 6", "yaml:6: hidden is given twice"),
    ("embryo.yaml", "chemical: 3", "yaml:6: unknown key 'chemical'; did you mean 'chemicals'"),
    ("embryo.yaml", "states: -1", "yaml:6: states must be a whole number from 0 to 128"),
    ("embryo.yaml", "states: 1.5", "yaml:6: states must be"),
    ("embryo.yaml", "states: true", "yaml:6: states must be"),
    ("embryo.yaml", "time_limit: nan", "yaml:6: time_limit must be a number above 0"),
    ("embryo.yaml", "stages: fast", "yaml:6: stages must be scaffold or growing or direct"),
    ("embryo.yaml", "states: [1", "yaml:6: not valid YAML"),
    ("embryo.yaml", "states: &a [*a]", "yaml:6: expected a value"),
    ("embryo.yaml", "states: " + "[" * 5000, "nested too deeply"),
    ("embryo.yaml", "width: 32", "yaml:6: width and height say 32x10, but bands.pgm is 12x10"),
    ("embryo.conf", "WIDTH = 12", "conf:8: width is given twice"),
    ("embryo.conf", "nb.state = 1", "conf:8: unknown key 'nb.state'; did you mean 'nb.states'"),
    ("embryo.conf", "nb.states =", "conf:8: nb.states has no value"),
    ("embryo.conf", "nb.states 1", "conf:8: expected = after nb.states"),
    ("embryo.conf", "monitor(", r"conf:8: monitor\( is never closed"),
    ("embryo.conf", "monitor(fixed.monitor())", "conf:8: monitor is given twice"),
    ("embryo.conf", ")", r"conf:8: unexpected '\)'"),
    ("cmaes.conf", "lamda 5", "conf:17: unknown key 'lamda'; did you mean 'lambda'"),
    ("cmaes.conf", "mu 40", r"conf:17: mu: parents \(40\) must be fewer"),
    ("cmaes.conf", "mu 1 000", "conf:17: mu takes one value"),
    ("cmaes.conf", "stopTolX 1 e-9", "conf:17: stopTolX takes one value"),
    ("cmaes.conf", "mu 5 stopTolX 1", "conf:17: mu takes one value"),
    ("cmaes.conf", "stopTolX\n# mu\n 1", "conf:17: stopTolX has no value"),
    ("cmaes.conf", "sigma 1: 1", "conf:17: initialStandardDeviations is given twice"),
    ("cmaes.conf", "xstart 2\n 1\n# sigma 1:\n 2", "announces 2 values, but 1 follow"),
    ("cmaes.conf", "xstart 1\n 0,5", "conf:18: expected a key or a number, not '0,5'"),
    ("cmaes.conf", "stopTolX __import__('os').getcwd()", "conf:17: stopTolX: tol_x must be"),
    ("cmaes.conf", "initialX 2:\n 1", "conf:17: initialX announces 2 values, but 1 follow"),
    ("cmaes.conf", "\0", "not UTF-8 text"),
])  # fmt: skip
def test_errors_name_file_line_and_cause(bands, name, line, message):
    with pytest.raises(InputError, match=message):
        load(name, FILES[name] + line)


@given(data=st.data(), name=st.sampled_from([*FILES, "best.params"]))
def test_a_mangled_file_is_read_or_refused(tmp_path_factory, data, name):
    path = tmp_path_factory.getbasetemp() / name
    write_params(path, Params(np.ones(3), msgspec.to_builtins(CellularConfig()), "run"))
    text = FILES.get(name, path.read_text())
    for _ in range(3):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
        text = (
            text[:at] + data.draw(st.text(' \n#:=()|[]{},"e-.01x', max_size=4)) + text[at + cut :]
        )
    path.write_text(text)
    with contextlib.suppress(InputError):
        if name == "best.params":
            assert np.isfinite(read_params(path).genome).all()
            return
        read = {"embryo.conf": read_embryo_conf, "embryo.yaml": read_yaml}.get(name)
        entries = read(path) if read else read_cmaes_conf(path)[0]
        entries.pop("targets", None)
        assert Settings.parse("cellular", CellularModel.groups, (), entries).get("width") >= 1


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=9))
def test_params_are_exact_and_numpy_reads_them(tmp_path_factory, weights):
    path, config = (tmp_path_factory.getbasetemp() / "exact.params", {"hidden": [3, 2], "width": 5})
    write_params(path, Params(np.array(weights), config, "a # b\n", "learnt", 0.5))
    genome, *rest = read_params(path)
    assert genome.tolist() == np.loadtxt(path).tolist() == weights
    assert rest == [config, "a # b\n", "learnt", 0.5, str(path)]
