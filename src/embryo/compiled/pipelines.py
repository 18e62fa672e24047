"""Numba pipelines that spare a first run about half of its compilation.

Numba optimises every function and makes machine code for it, and does both again in each caller
that it is linked into. Kernels nest their calls five deep. These pipelines do that work only once,
in the outermost function.

They override private methods of Numba's `JITCodeLibrary`. tests/test_numba.py checks them.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):
    """The LLVM module of a kernel, with all the functions that it calls."""

    def _optimize_final_module(self) -> None:
        # One round is enough without reference counts, and packs are vectors already.
        passes, builder = self._codegen._module_pass_manager(opt=2, loop_vectorize=False)
        passes.run(self._final_module, builder)


class _PartLibrary(JITCodeLibrary):
    """The LLVM module of a function that is only ever linked into others."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in _definitions(module):  # Numba would go through the declarations too
            passes, builder = self._codegen._function_pass_manager()
            passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # this is what callers link in
        for function in _definitions(self._shared_module):
            function.linkage = "linkonce_odr"  # several callers may bring a copy
        for function in _definitions(self._final_module):
            function.linkage = "available_externally"  # LLVM makes no machine code for these
        super()._finalize_final_module()


class KernelPipeline(Compiler):
    """The `pipeline_class` for a function that Python calls."""

    library_class: type[JITCodeLibrary] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        return super().compile_extra(function)


class PartPipeline(KernelPipeline):
    """The `pipeline_class` for a function that only compiled code calls."""

    library_class = _PartLibrary


def _definitions(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]
