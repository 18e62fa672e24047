"""What the kernels assume of Numba beyond its stable interface.

These tests and those of the kernels must pass before the cap on Numba's version is raised.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.codegen import JITCodeLibrary

from embryo.compiled.compiler import compilations, inline, kernel, part
from embryo.compiled.pipelines import KernelPipeline, PartPipeline

KERNEL_MODULE = """
from embryo.compiled.compiler import kernel

@kernel
def first(values):
    return values[0]
"""


def python_output(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def first_of_new_array(values):
    return np.zeros(len(values))[0]


@pytest.mark.parametrize("decorator", [inline, part], ids=["inline", "part"])
def test_called_functions_have_no_reference_counting(decorator):
    """Numba cannot allocate an array when `_nrt` has turned its reference counting off."""

    @decorator
    def allocate(values):
        return np.zeros(len(values))[0]

    with pytest.raises(numba.NumbaError, match="zeros"):
        numba.njit(lambda values: allocate(values))(np.ones(3))


def test_kernels_have_no_reference_counting():
    assert numba.njit(first_of_new_array)(np.ones(3)) == 0
    with pytest.raises(numba.NumbaError, match="zeros"):
        kernel(first_of_new_array)(np.ones(3))


@pytest.mark.parametrize(("decorator", "calls"), [(inline, 0), (part, 2)], ids=["inline", "part"])
def test_inline_copies_a_function_that_llvm_would_only_call(decorator, calls):
    lines = [f"    values[{k}] = np.sin(values[{k + 1}])" for k in range(40)]
    namespace = {"np": np, "__name__": __name__}
    exec("\n".join(["def lengthy(values):", *lines]), namespace)
    function = decorator(namespace["lengthy"])

    @numba.njit
    def caller(a, b):
        function(a)
        function(b)

    caller(np.ones(41), np.ones(41))
    (llvm,) = caller.inspect_llvm().values()
    name = caller.overloads[caller.signatures[0]].fndesc.mangled_name
    body = re.search(rf"^define [^\n]*@{name}\(.*?^}}", llvm, re.DOTALL | re.MULTILINE).group()
    assert len(re.findall(r"call [^\n]*lengthy", body)) == calls


def test_a_function_is_compiled_once_for_all_constants():
    @inline
    def double(number):
        return 2 * number

    with event.install_recorder("numba:compile") as recorder:
        assert numba.njit(lambda: double(1) + double(2) + double(3))() == 12
    started = [each.data["dispatcher"].__name__ for _, each in recorder.buffer if each.is_start]
    assert started.count("double") == 1


def test_compilations_are_announced_once_and_timed(monkeypatch):
    @inline
    def double(number):
        return 2 * number

    announcements = []
    monkeypatch.setattr(compilations, "announce", lambda: announcements.append(compilations.depth))
    before = compilations.seconds
    numba.njit(lambda number: double(number))(1)
    assert announcements == [0]
    assert compilations.depth == 0
    assert compilations.seconds > before


def test_a_failed_compilation_ends_too():
    with pytest.raises(numba.NumbaError):
        kernel(first_of_new_array)(np.ones(3))
    assert compilations.depth == 0


def test_the_cache_spares_a_compilation_until_a_neighbouring_file_changes(tmp_path):
    Path("example.py").write_text(KERNEL_MODULE)
    code = (
        "import numpy, example\n"
        "from embryo.compiled.compiler import compilations\n"
        "example.first(numpy.ones(1))\n"
        "print('compiled' if compilations.seconds else 'loaded')"
    )
    cache = tmp_path / "cache"
    assert python_output(code, NUMBA_CACHE_DIR=str(cache)) == "compiled"
    assert python_output(code, NUMBA_CACHE_DIR=str(cache)) == "loaded"
    Path("neighbour.py").write_text("EDITED = True")
    assert python_output(code, NUMBA_CACHE_DIR=str(cache)) == "compiled"
    assert len(list(cache.rglob("*first_float64_*.nbi"))) == 2


@pytest.mark.parametrize(
    "environment",
    [{}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_CPU_FEATURES": ""}, {"NUMBA_ENABLE_AVX": "0"}],
    ids=str,
)
def test_the_cpu_is_the_one_that_numba_compiles_for(environment):
    code = (
        "from embryo.compiled import cpu\n"
        "from numba.core.registry import cpu_target\n"
        "print((cpu.CPU_NAME, cpu.CPU_FEATURES))\n"
        "print(cpu_target.target_context.codegen().magic_tuple()[1:])"
    )
    ours, numbas = python_output(code, **environment).splitlines()
    assert ours == numbas


def test_only_a_kernel_gets_machine_code():
    @part
    def doubled(values):
        return 2 * values[0]

    def outer(values):
        return doubled(values) + 1

    compiled = numba.njit(outer, pipeline_class=KernelPipeline)
    assert compiled(np.array([3.0])) == 7
    [library] = [each.library for each in compiled.overloads.values()]
    [linked] = [each for each in library._linking_libraries if "doubled" in each.name]
    assert list(library.get_defined_functions())
    assert {each.linkage.name for each in linked.get_defined_functions()} == {
        "available_externally"
    }


def test_the_pipelines_override_methods_that_numba_has():
    for library in KernelPipeline.library_class, PartPipeline.library_class:
        methods = [name for name, value in vars(library).items() if callable(value)]
        assert methods
        assert all(hasattr(JITCodeLibrary, name) for name in methods)
