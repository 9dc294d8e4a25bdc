"""The private parts of numba and numpy that `native/` stands on. If one moves, this says which."""

import pkgutil

import numba
import numpy as np
import pytest

from mcts_server import jit
from mcts_server.native import compile_listeners
from mcts_server.native.structs import data_address

HOOKS = [
    "numba._helperlib:rnd_get_np_state_ptr",
    "numba._helperlib:rnd_get_py_state_ptr",
    "numba.core.callconv:CPUCallConv._get_return_status",
    "numba.core.callconv:CPUCallConv.return_exc",
    "numba.core.callconv:CPUCallConv.return_status_propagate",
    "numba.core.cgutils:raw_memcpy",
    "numba.core.codegen:CodeLibrary.has_dynamic_globals",
    "numba.core.codegen:CPUCodegen.magic_tuple",
    "numba.core.codegen:JITCodeLibrary._get_module_for_linking",
    "numba.core.codegen:JITCodeLibrary._optimize_final_module",
    "numba.core.codegen:RuntimeLinker.PREFIX",
    "numba.core.compiler:CompileResult._rebuild",
    "numba.core.compiler:CompileResult._reduce",
    "numba.core.compiler_lock:global_compiler_lock",
    "numba.core.extending:_Intrinsic",
    "numba.core.registry:CPUDispatcher._numba_type_",
    "numba.core.registry:CPUDispatcher.get_call_template",
    "numba.core.runtime:rtsys.initialize",
    "numba.core.serialize:dumps",
    "numba.core.typing.templates:builtin_registry.attributes",
    "numba.core.typing.templates:builtin_registry.functions",
    "numba.misc.appdirs:user_cache_dir",
    "numba.np.unsafe.ndarray:to_fixed_tuple",
]


@pytest.mark.parametrize("hook", HOOKS)
def test_a_private_name_is_still_there(hook):
    assert pkgutil.resolve_name(hook) is not None


def test_numba_still_asks_our_cache_and_links_by_our_names(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    inner = jit(lambda x: x + 1)
    outer = jit(lambda: inner(1) + inner(2))
    compilations = []
    compile_listeners.append(lambda: compilations.append(1))
    try:
        assert outer() == 5
    finally:
        compile_listeners.pop()
    assert len(compilations) == 2, "each constant argument is compiled anew"
    assert not inner.overloads, "compiled code no longer calls the twin"
    keys = [entry.name.split(".")[1] for entry in tmp_path.iterdir()]
    assert len(keys) == 2, "the cache was not given both"
    assert any(key in outer.overloads[()].fndesc.llvm_func_name for key in keys)


def test_an_array_still_begins_with_the_address_of_its_data():
    for array in np.zeros(3), np.zeros((4, 5), bool)[2:], np.frombuffer(b"12345678"):
        assert data_address(array) == array.ctypes.data
