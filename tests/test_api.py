"""Every public name is documented and typed, and the examples in its docstrings run."""

import inspect
import re
import shutil
import sys
import textwrap
import types
import typing
from functools import cached_property

import numpy as np
import pytest
from conftest import BANDS, save
from numpy.typing import ArrayLike, DTypeLike

import embryo
from embryo import models
from embryo.viewer.window import Window

PUBLIC = {name: getattr(embryo, name) for name in embryo.__all__}


def docstring(thing):
    """Its own: not one that it inherits, or that a dataclass or a named tuple makes up."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{thing.__name__}(") else text


def functions(thing):
    """A function itself; or a class's constructor, public methods and properties, by name."""
    if not inspect.isclass(thing):
        return {thing.__name__: thing}
    found = {}
    for name, member in inspect.getmembers(thing):
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, cached_property):
            member = member.func
        public = not name.startswith("_") or name in ("__init__", "__new__")
        if public and (inspect.isfunction(member) or inspect.ismethod(member)):
            found[name] = member
    return found


def has_any(hint):
    """NumPy's ArrayLike and DTypeLike expand to unions that hold Any. Those do not count."""
    options = list(typing.get_args(hint))
    if not options:
        return bool(re.search(r"\bAny\b", str(hint)))
    for alias in ArrayLike, DTypeLike:
        numpys = typing.get_args(alias)
        if all(option in options for option in numpys):
            options = [option for option in options if option not in numpys]
    return any(map(has_any, options))


def examples():
    """Each once, though a subclass may inherit it."""
    found = {}
    for thing in PUBLIC.values():
        for owner in thing, *functions(thing).values():
            for code in re.findall(r"```python\n(.*?)```", docstring(owner), re.S):
                found.setdefault(textwrap.dedent(code), owner.__qualname__)
    return [pytest.param(code, id=name) for code, name in found.items()]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """A folder with flag.png, and a finished run on it in runs/flag."""
    folder = tmp_path_factory.mktemp("workspace")
    embryo.optimize(save(folder / "flag.png", BANDS), seed=1, output=folder / "runs/flag")
    return folder


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_a_docstring(name):
    assert docstring(PUBLIC[name])


@pytest.mark.parametrize("name", PUBLIC)
def test_its_docstring_names_each_argument(name):
    thing = PUBLIC[name]
    text = docstring(thing)
    if inspect.isclass(thing):  # a subclass need not repeat what it inherits
        owners = [kind for kind in thing.__mro__ if kind.__module__.startswith("embryo.")]
        text = "\n".join(map(docstring, owners))
    named = re.findall(r"^ +\*{0,2}(\w+)(?: \(.*\))?:", text, re.M) + re.findall(r"`(\w+)`", text)
    assert [key for key in inspect.signature(thing).parameters if key not in named] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_its_signatures_have_no_any(name):
    hints = {key: each.__annotations__.values() for key, each in functions(PUBLIC[name]).items()}
    assert [key for key in hints if any(map(has_any, hints[key]))] == []


@pytest.mark.parametrize("code", examples())
def test_the_example_runs(code, workspace, tmp_path, monkeypatch):
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(Window, "run", lambda self: None)
    monkeypatch.setattr(models, "_TABLE", dict(models._TABLE))  # an example may register a model
    script = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", script)
    vars(script).update(np=np, embryo=embryo)
    exec(code, vars(script))
