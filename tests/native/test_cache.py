"""Compiled code is kept on disk, and what is kept never runs in place of an edit."""

import dis
import os
import subprocess
import sys
import time
from types import ModuleType

import numba
import pytest

from mcts_server import Rng, Struct
from mcts_server.native import fingerprint
from mcts_server.native.listeners import clock

HEAD = """\
import enum, math, numpy as np
from collections import namedtuple
from numba import types
from numba.extending import intrinsic, overload, register_jitable
from mcts_server import jit
"""
# Each is a program whose `f()` is 1 with the first text in place of `$`, and 2 with the second.
EDITS = {
    "an enum's value": ("class E(enum.IntEnum): A = $\n@jit\ndef f(): return E.A.value", "1", "2"),
    "a global in a comprehension": ("K = $\n@jit\ndef f(): return [K for _ in (0,)][0]", "1", "2"),
    "a global in an inner function": (
        "K = $\n@jit\ndef f():\n def g(): return K\n return g()",
        "1",
        "2",
    ),
    "a set literal": ("@jit\ndef f(x=3): return 1 + (x in {0, $})", "4", "3"),
    "a namedtuple's fields": (
        "P = namedtuple('P', '$')\n@jit\ndef f(): return P(1, 2).a",
        "a b",
        "b a",
    ),
    "a namedtuple constant": (
        "P = namedtuple('P', '$')(1, 2)\n@jit\ndef f(): return P.a",
        "a b",
        "b a",
    ),
    "an imported function": (
        "from math import $ as g\n@jit\ndef f(): return g(1.5)",
        "floor",
        "ceil",
    ),
    "an imported ufunc": (
        "from numpy import $ as g\n@jit\ndef f(): return g(1.5)",
        "floor",
        "ceil",
    ),
    "a shadowed builtin": ("$\n@jit\ndef f(): return min(1, 2)", "", "min = max"),
    "a constant slice": ("@jit\ndef f(): return (0, 1, 2)[$:][0]", "1", "2"),
    "an array": ("A = np.array([$])\n@jit\ndef f(): return A[0]", "1", "2"),
    "the sign of zero": ("Z = $\n@jit\ndef f(): return 1.5 - math.copysign(0.5, Z)", "0.0", "-0.0"),
    "a callee's default": ("@jit\ndef g(x=$): return x\n@jit\ndef f(): return g()", "1", "2"),
    "a callee's parameters": (
        "@jit\ndef g($): return a\n@jit\ndef f(): return g(1, 2)",
        "a, b",
        "b, a",
    ),
    "a callee's options": (
        "@jit(locals={'x': types.$})\ndef g(y):\n x = y\n return 1 + (x > 1)\n"
        "@jit\ndef f(y=257): return g(y)",
        "int8",
        "int64",
    ),
    "a closure": (
        "def make(k): return jit(lambda: k)\ng = make($)\n@jit\ndef f(): return g()",
        "1",
        "2",
    ),
    "a module within a module": (
        "a, b = type(np)('a'), type(np)('b')\na.b, b.K = b, $\n@jit\ndef f(): return a.b.K",
        "1",
        "2",
    ),
    "an overload": (
        "def g(): ...\n@overload(g)\ndef _(): return lambda: $\n@jit\ndef f(): return g()",
        "1",
        "2",
    ),
    "an intrinsic": (
        "@intrinsic\ndef g(_): return types.int64(), lambda c, *_: c.get_constant(types.int64, $)\n"
        "@jit\ndef f(): return g()",
        "1",
        "2",
    ),
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Runs a program as if it were imported anew, with a cache of its own."""

    def run(program):
        monkeypatch.setitem(sys.modules, "edited", module := ModuleType("edited"))
        exec(HEAD + program, vars(module))
        return module

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return run


def hit(function):
    return bool(function.stats.cache_hits)


@pytest.mark.parametrize(("program", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_takes_effect(load, program, old, new):
    assert load(program.replace("$", old)).f() == 1
    assert load(program.replace("$", new)).f() == 2


def test_callees_may_recurse_print_and_raise_whether_fresh_or_cached(load, capsys):
    program = (
        "@jit\ndef even(n): return True if n == 0 else odd(n - 1)\n"
        "@jit\ndef odd(n): return False if n == 0 else even(n - 1)\n"
        "@jit\ndef down(n): return 0 if n == 0 else 1 + down(n - 1)\n"
        "@jit\ndef say(n):\n print('at', n)\n if n > 5: raise ValueError('over', n)\n"
        "@jit\ndef f(n): return say(n), even(n), down(n), $"
    )
    for mark in "112":  # fresh, cached, and fresh over cached callees
        f = load(program.replace("$", mark)).f
        assert (f(3), capsys.readouterr().out) == ((None, False, 3, int(mark)), "at 3\n")
        with pytest.raises(ValueError, match="'over', 6"):
            f(6)
        capsys.readouterr()


def test_the_clock_of_a_budget_stands_still_for_the_compiler(load):
    started, by_the_wall = clock(), time.perf_counter()
    assert load("@jit\ndef f(): return 1").f() == 1
    assert clock() - started < time.perf_counter() - by_the_wall - 1e-3


def test_an_edit_elsewhere_compiles_nothing(load):
    program = "$\nK = 1\n@jit\ndef f(): return K\n@jit\ndef g(): return OTHER"
    load(program.replace("$", "OTHER = 1")).f()
    again = load(program.replace("$", "\n\nOTHER = 2")).f
    assert (again(), hit(again)) == (1, True)


def test_a_function_takes_in_nothing_that_it_cannot_reach(load):
    assert len(fingerprint.Fingerprint(load("@jit\ndef f(): return 1").f)._parts) < 100


def test_a_value_changed_after_compiling_does_not_spoil_the_cache(load):
    program = "K = $\n@jit\ndef g(): return K\n@jit\ndef e(): return g()\n@jit\ndef f(): return g()"
    module = load(program.replace("$", "1"))
    module.e()
    module.K = 2
    assert module.f() == 1  # numba has frozen it in `g`
    assert load(program.replace("$", "2")).f() == 2


def test_what_cannot_be_described_is_not_cached(load, tmp_path):
    program = (
        "import threading\nLOCK = threading.Lock()\n"
        "@intrinsic\ndef g(_): return LOCK and types.int64(), "
        "lambda c, *_: c.get_constant(types.int64, 1)\n"
        "@jit\ndef f(): return g()"
    )
    with pytest.warns(UserWarning, match="f reads a lock"):
        assert load(program).f() == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + b"?" + data[901:]],
    ids=["empty", "cut short", "one byte"],
)
def test_a_damaged_entry_is_compiled_again(load, tmp_path, damage):
    program = "@jit\ndef f(): return 7"
    load(program).f()
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    for cached in False, True:
        f = load(program).f
        assert (f(), hit(f)) == (7, cached)


def test_nowhere_to_write_is_no_error(load, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file/cache"))
    assert load("@jit\ndef f(): return 7").f() == 7


def test_another_process_finds_the_code_and_runs_it_without_the_compiler(tmp_path):
    (tmp_path / "kept.py").write_text(
        "import numpy as np\nfrom mcts_server import jit\n"
        "@jit\ndef f(x): return np.empty(2).size + (x in {1, 2})\n"
        "@jit\ndef g(text): return hash(text)\n"
    )
    program = "from kept import *; print(f(1), g('a') == hash('a'), len(f.stats.cache_hits))"
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    for expected in b"3 True 0\n", b"3 True 1\n":
        command = [sys.executable, "-c", program]
        assert subprocess.check_output(command, cwd=tmp_path, env=environment) == expected


def test_global_names_are_read_from_bytecode_as_dis_reads_them():
    for function in Struct.view, Rng.__init__, dis.dis, subprocess.Popen.__init__:
        codes, names = [function.__code__], set()
        for code in codes:
            codes += [constant for constant in code.co_consts if hasattr(constant, "co_code")]
            names |= {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
        assert set(fingerprint._globals(function.__code__)) == names
