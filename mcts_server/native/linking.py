"""Compiling a function that only other compiled functions call.

Each caller takes in a copy of its LLVM code and optimises the whole, so optimising the function
alone, and giving it machine code, would add half again to the time that compiling takes.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler


class LinkOnlyCompiler(Compiler):
    """numba's pipeline, without its last two steps."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Library(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        module = self._final_module
        if any(value.name.startswith(RuntimeLinker.PREFIX) for value in module.global_variables):
            super()._optimize_final_module()  # mutually recursive functions call by address
            return
        self._finalized = True
        self._get_module_for_linking()  # which keeps the callers' copy
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
