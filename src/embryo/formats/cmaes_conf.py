"""cmaes.conf, the `initials.par` format of Hansen's c-cmaes."""

import re
from pathlib import Path
from typing import Any

from embryo.errors import InputError, brief, unknown_key
from embryo.formats.files import add_entry, read_text
from embryo.settings.values import Count, Entries, Entry, Positive, convert

_VECTORS = {
    "initialX": "initial_x", "typicalX": "typical_x",
    "initialStandardDeviations": "step_sizes", "diffMinChange": "min_step_sizes",
}  # fmt: skip
_SCALARS = {
    "lambda": "population", "mu": "parents", "weights": "recombination", "seed": "seed",
    "stopMaxFunEvals": "evaluations", "stopMaxIter": "generations", "stopFitness": "stop_fitness",
    "stopTolFun": "tol_fun", "stopTolFunHist": "tol_fun_hist", "stopTolX": "tol_x",
    "stopTolUpXFactor": "tol_up_x", "fac*damps": "damping_factor", "fac*ccov": "covariance_factor",
    "diagonalCovarianceMatrix": "diagonal_generations", "updatecov": "decompose_every",
}  # fmt: skip
_BUDGET_FACTOR = "fac*maxFunEvals"
_NO_EFFECT = [
    "N", "fac*cs", "ccumcov", "mucov", "fac*updatecov", "maxTimeFractionForEigendecompostion",
    "resume", "function", "restarts",
]  # fmt: skip
_NAMES = {name.lower(): name for name in [*_VECTORS, *_SCALARS, _BUDGET_FACTOR, *_NO_EFFECT]}
_UNLIMITED = 1e18


def read_cmaes_conf(path: Path) -> tuple[Entries, list[str]]:
    """The file's settings under their embryo.yaml keys, and notes for the user."""
    if not (found := _parse(path)):
        raise InputError("the file holds no settings", path)
    for name in "stopMaxFunEvals", "stopMaxIter":
        if name in found and convert(name, found[name], Positive) >= _UNLIMITED:
            del found[name]
    if "seed" in found and convert("seed", found["seed"], int) == 0:
        del found["seed"]
    if _BUDGET_FACTOR in found and (budget := found.get("stopMaxFunEvals")):
        factor = convert(_BUDGET_FACTOR, found.pop(_BUDGET_FACTOR), Positive)
        scaled = min(factor * convert("stopMaxFunEvals", budget, Count), _UNLIMITED)
        found["stopMaxFunEvals"] = Entry(round(scaled), budget.where)
    keys = _VECTORS | _SCALARS
    idle = [name for name in found if name not in keys]
    entries = {
        keys[name]: Entry(value, f"{where}: {name}")
        for name, (value, where) in found.items()
        if name in keys
    }
    return entries, [f"no effect in {path.name}: {', '.join(idle)}"] if idle else []


def _parse(path: Path) -> Entries:
    lines = [
        Entry(words, f"{path}:{number}")
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if (words := re.sub("[#%].*", "", line).replace(":", " ").replace("=", " ").split())
    ][::-1]
    found: Entries = {}
    while lines:
        (first, *rest), where = lines.pop()
        if _is_number(first):
            continue  # left under a key that was commented out
        if not (name := _NAMES.get(first.lower())):
            raise unknown_key(first, _NAMES.values(), where)
        if name in _VECTORS:
            value = _vector(name, rest, lines, where)
        elif len(rest) == 1 or name in _NO_EFFECT:
            value = "".join(rest)
        else:
            raise InputError(f"{name} takes one value, not {brief(' '.join(rest))}", where)
        add_entry(found, name, Entry(value, where), name)
    return found


def _vector(name: str, words: list[str], lines: list[Entry], where: str) -> Any:
    """The values after `name count:`, taken from the stack of lines."""
    count = convert(f"the count in `{name} COUNT:`", Entry(words[0] if words else "", where), Count)
    values = words[1:]
    while len(values) < count and lines and lines[-1].value[0].lower() not in _NAMES:
        values += lines.pop().value
    if len(values) != count:
        raise InputError(f"{name} announces {count} values, but {len(values)} follow", where)
    return values


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
