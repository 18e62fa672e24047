"""cmaes.conf, the `initials.par` format of Hansen's c-cmaes.

A scalar is `name value`. A vector is `name COUNT:`, with its values on the lines below. `#` and `%`
start comments. Many scalars have special values, such as a negative one for the default.
"""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from embryo.errors import InputError, short_repr, unknown_key
from embryo.formats.files import add_entry, read_text
from embryo.settings.values import LARGEST_NUMBER, Count, Entries, Entry, Positive, convert

# The names of c-cmaes, and their keys in embryo.yaml.
_VECTORS = {
    "initialX": "initial_x",
    "typicalX": "typical_x",
    "initialStandardDeviations": "step_sizes",
    "diffMinChange": "min_step_sizes",
}
_SCALARS = {
    "lambda": "population",
    "mu": "parents",
    "weights": "recombination",
    "seed": "seed",
    "stopMaxFunEvals": "evaluations",
    "stopMaxIter": "generations",
    "stopFitness": "stop_fitness",
    "stopTolFun": "tol_fun",
    "stopTolFunHist": "tol_fun_hist",
    "stopTolX": "tol_x",
    "stopTolUpXFactor": "tol_up_x",
    "fac*damps": "damping_factor",
    "fac*ccov": "covariance_factor",
    "diagonalCovarianceMatrix": "diagonal_generations",
    "updatecov": "decompose_every",
}
_BUDGET_FACTOR = "fac*maxFunEvals"
# Names that are accepted and ignored. The misspelling is c-cmaes's own.
_NO_EFFECT = [
    "N",
    "fac*cs",
    "ccumcov",
    "mucov",
    "fac*updatecov",
    "maxTimeFractionForEigendecompostion",
    "resume",
    "function",
    "restarts",
]
_ALIASES = {
    "xstart": "initialX",
    "sigma": "initialStandardDeviations",
    "mincoorstddev": "diffMinChange",
    "fac*damp": "fac*damps",
    "maxTimeFractionForEigendecomposition": "maxTimeFractionForEigendecompostion",
}
_SPELLINGS = {name: name for name in [*_VECTORS, *_SCALARS, _BUDGET_FACTOR, *_NO_EFFECT]} | _ALIASES
_NAMES = {spelling.lower(): name for spelling, name in _SPELLINGS.items()}
_TAKE_A_WORD = "weights", "resume"
_WEIGHTS = {"linear": "lin", "logarithmic": "log"}
_BUDGETS = "stopMaxFunEvals", "stopMaxIter"
_TOLERANCES = "stopTolFun", "stopTolFunHist", "stopTolX"
# A value below these limits asks for the default. For a budget or stopFitness, the default is
# never to stop.
_DEFAULT_BELOW = {
    "lambda": 2,
    "mu": 1,
    "stopMaxFunEvals": 0,
    "stopMaxIter": 0,
    "stopFitness": 0,
    "updatecov": 0,
    "stopTolUpXFactor": 0,
    "fac*damps": 0,
    "fac*ccov": 0,
    _BUDGET_FACTOR: 0,
}
# A budget this large counts as unlimited. No run reaches it, and it fits a 64-bit counter.
_UNLIMITED = 1e18
# Matches the rest of a number that a space or a comma has split: `1 000`, `1 e-9`, `0,5`.
_PART_OF_A_NUMBER = re.compile(r"[-+.,*/^ex]*\d", re.IGNORECASE)


@dataclass
class _Statement:
    """A key, the other words on its line, and the words on the lines of values below it."""

    name: str
    where: str
    beside: list[str]
    below: list[str] = field(default_factory=list)


def read_cmaes_conf(path: Path) -> tuple[Entries, list[str]]:
    """The file's settings under their embryo.yaml keys, and notes for the user."""
    given = _parse(path)
    if not given:
        raise InputError("the file holds no settings", path)
    found = {
        name: Entry(meaning, where)
        for name, (value, where) in given.items()
        if (meaning := _meaning(name, value)) is not None
    }
    if _BUDGET_FACTOR in found and (budget := found.get("stopMaxFunEvals")):
        factor = convert(_BUDGET_FACTOR, found.pop(_BUDGET_FACTOR), Positive)
        scaled = factor * convert("stopMaxFunEvals", budget, Count)
        if scaled < _UNLIMITED:
            found["stopMaxFunEvals"] = Entry(round(scaled), budget.where)
        else:
            del found["stopMaxFunEvals"]
    keys = _VECTORS | _SCALARS
    ignored = [name for name in found if name not in keys]
    entries = {
        keys[name]: Entry(value, f"{where}: {name}")
        for name, (value, where) in found.items()
        if name in keys
    }
    notes = [f"no effect in {path.name}: {', '.join(ignored)}"] if ignored else []
    return entries, notes


def _meaning(name: str, value: Any) -> Any:
    """Translate a value of c-cmaes, which may be a special one. None asks for the default."""
    if name == "weights":
        return _WEIGHTS.get(value.lower(), value)
    if not isinstance(value, str) or not _is_number(value):
        return value
    number = float(value)
    if name in _DEFAULT_BELOW and number < _DEFAULT_BELOW[name]:
        return None
    if (name in _BUDGETS and number >= _UNLIMITED) or (name == "seed" and number == 0):
        return None
    if name in _TOLERANCES and number < 0:
        return 0  # never met
    if name == "diagonalCovarianceMatrix" and number < 0:
        return -1  # for 2 + 100 N / sqrt(lambda) generations
    if name == "diagonalCovarianceMatrix" and number >= _UNLIMITED:
        return 1  # always
    if name == "updatecov" and number == 0:
        return 1  # in every generation
    return LARGEST_NUMBER if number > LARGEST_NUMBER else value  # settings take no infinity


def _parse(path: Path) -> Entries:
    """The file's values as text, under the names of c-cmaes."""
    found: Entries = {}
    for statement in _statements(path):
        name = statement.name
        if name in _NO_EFFECT:
            found[name] = Entry("", statement.where)
        else:
            value = _vector(statement) if name in _VECTORS else _scalar(statement)
            add_entry(found, name, Entry(value, statement.where), name)
    return found


def _statements(path: Path) -> list[_Statement]:
    statements = []
    current = None  # takes the lines of values that follow
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where = f"{path}:{number}"
        if not (words := _words(line)):
            if _is_commented_out_key(line):
                current = None
        elif name := _NAMES.get(words[0].lower()):
            current = _Statement(name, where, words[1:])
            statements.append(current)
        elif _is_number(words[0]) or _awaits_a_word(current):
            if current:
                current.below += words
        elif _PART_OF_A_NUMBER.match(words[0]):
            raise InputError(f"expected a key or a number, not {short_repr(words[0])}", where)
        else:
            raise unknown_key(words[0], _SPELLINGS, where)
    return statements


def _words(line: str) -> list[str]:
    return re.sub("[#%].*", "", line).replace(":", " ").replace("=", " ").split()


def _is_commented_out_key(line: str) -> bool:
    """Whether a comment is a key whose values would stand below it, rather than prose."""
    words = _words(line.lstrip("#% \t"))
    if not words or not (name := _NAMES.get(words[0].lower())):
        return False
    return len(words) == 1 or (name in _VECTORS and _is_number(words[1]))


def _awaits_a_word(statement: _Statement | None) -> bool:
    """Whether the statement's value is a word, not a number, and has yet to come."""
    if statement is None:
        return False
    return statement.name in _TAKE_A_WORD and not statement.beside and not statement.below


def _scalar(statement: _Statement) -> str | None:
    """The first word after the key, or None for a `mu` without a value.

    Further words are ignored as a remark, but refused if they look like values or settings.
    """
    name = statement.name
    words = statement.beside or statement.below
    if not words:
        if name == "mu":
            return None
        raise InputError(f"{name} has no value", statement.where)
    remark = words[1:]
    splits_the_number = bool(remark and _PART_OF_A_NUMBER.match(remark[0]))
    holds_a_setting = len(remark) > 1 and remark[0].lower() in _NAMES and _is_number(remark[1])
    if splits_the_number or holds_a_setting:
        raise InputError(
            f"{name} takes one value, not {short_repr(' '.join(words))}", statement.where
        )
    return words[0]


def _vector(statement: _Statement) -> list[str]:
    """The values of `name COUNT:`, from the lines below the key.

    If those lines hold too few, the values are read from the key's own line onwards.
    """
    name = statement.name
    announced, *beside = statement.beside or [""]
    count = convert(f"the count in `{name} COUNT:`", Entry(announced, statement.where), Count)
    values = _leading_numbers(statement.below)
    if len(values) < count:
        values = max(values, _leading_numbers(beside + statement.below), key=len)
    if len(values) < count:
        cause = f"{name} announces {count} values, but {len(values)} follow"
        if others := [word for word in statement.below or beside if not _is_number(word)]:
            cause += f" before {short_repr(others[0])}"
        raise InputError(cause, statement.where)
    return values[:count]


def _leading_numbers(words: list[str]) -> list[str]:
    return list(itertools.takewhile(_is_number, words))


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
