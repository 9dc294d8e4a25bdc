"""Imports point one way, and what is meant to be in one place is nowhere else."""

import ast
import graphlib
import subprocess
import sys
from collections import defaultdict
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from itertools import count
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "mcts_server", ROOT / "adapters/mcts_adapters", ROOT / "plugins/mcts_plugins"
FILES = {
    ".".join(file.relative_to(top.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for top in SOURCE
    for file in top.rglob("*.py")
    if file.parent.name != "v1"
}


@cache
def nodes(file):
    return list(ast.walk(ast.parse(file.read_text())))


def imports(file):
    """Each (module, name) that a file imports: at the top, in a function, or only for typing."""
    package = next((m for m, f in FILES.items() if f == file.with_name("__init__.py")), "")
    for node in nodes(file):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((module, alias.name) for alias in node.names)


def origin(module, name):
    """The module that an import really loads, where a package's stub hands the name on lazily."""
    if module in FILES and (stub := FILES[module].with_suffix(".pyi")).exists():
        for source, offered in imports(stub):
            if offered == name and source != module:
                return origin(source, name)
    return f"{module}.{name}" if f"{module}.{name}" in FILES else module


@cache
def edges():
    return {(user, origin(*used)) for user, file in FILES.items() for used in imports(file)}


def listed(found):
    return "\n".join(map(str, sorted(found)))


def within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def test_there_is_no_cycle_between_files_or_between_folders():
    graph, reasons = defaultdict(set), {}
    for user, used in edges():
        if used in FILES and used != user:
            # Where their paths part, one file or folder depends on its neighbour. A package's own
            # file counts as one of those in it.
            ours, theirs = ([*module.split("."), "__init__"] for module in (user, used))
            depth = next(n for n in count(1) if ours[:n] != theirs[:n])
            pair = ".".join(ours[:depth]), ".".join(theirs[:depth])
            graph[pair[0]].add(pair[1])
            reasons[pair] = f"{user} imports {used}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        pytest.fail("\n".join(reasons[pair] for pair in zip(cycle[1:], cycle, strict=False)))


@pytest.mark.parametrize(
    ("libraries", "homes"),
    [
        ("mcts_server.cli click", "mcts_server.cli mcts_server.__main__ mcts_server.terminal"),
        ("mcts_server.service", "mcts_server.service mcts_server.cli"),
        ("mcts_server.v1 grpc google grpc_health grpc_reflection", "mcts_server.service"),
        ("mcts_adapters mcts_plugins", "mcts_adapters mcts_plugins"),
        ("llvmlite numba.core numba.extending numba.np numba.cpython", "mcts_server.native"),
        ("rich.console", "mcts_server.terminal"),
    ],
)
def test_only_its_own_folder_imports(libraries, homes):
    strays = {
        (user, used)
        for user, used in edges()
        if within(used, *libraries.split()) and not within(user, *homes.split())
    }
    assert not strays, listed(strays)


def test_the_engine_knows_nothing_that_is_built_on_it():
    above = [
        f"mcts_server.{name}"
        for name in ("allocation", "analysis", "checks", "engagement", "learning")
    ]
    strays = {
        (user, used)
        for user, used in edges()
        if within(user, "mcts_server.engine") and within(used, *above)
    }
    assert not strays, listed(strays)


def calls(*names):
    """Each (module, source text, arguments) of a call to a function of one of these names."""
    for module, file in FILES.items():
        for node in nodes(file):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in names:
                yield module, ast.unparse(node), [ast.unparse(given) for given in node.args]


def test_only_simulators_and_lending_ask_what_a_simulator_has():
    kinds = "Compiled", "Replay", "Environment"
    probes = {
        (module, text)
        for module, text, (subject, asked, *_) in calls("hasattr", "getattr", "isinstance")
        if not within(module, "mcts_server.simulators", "mcts_server.lending")
        and (
            any(kind in asked for kind in kinds)
            if text.startswith("isinstance")
            else subject.rpartition(".")[2].lstrip("_") in ("sim", "simulator")
        )
    }
    assert not probes, listed(probes)


def test_text_reaches_the_terminal_and_files_through_one_place_each():
    printers = {module for module, *_ in calls("print", "click.echo", "click.secho")}
    assert printers == {"mcts_server.terminal"}
    assert {module for module, *_ in calls("csv.writer", "csv.DictWriter")} <= {
        module for module, *_ in calls("printable")
    }


def test_plugins_use_public_names_only():
    files = [file for module, file in FILES.items() if not within(module, "mcts_server")]
    wrong = {
        (file.name, module, name)
        for file in (*files, *ROOT.glob("examples/**/*.py"))
        for module, name in imports(file)
        if within(module, "mcts_server")
        and name not in (None, "limits")
        and not (module.count(".") < 2 and name in getattr(import_module(module), "__all__", ()))
    }
    assert not wrong, listed(wrong)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mcts_server", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rsplit("|", 1)[-1].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert loaded & {"numpy", "numba", "grpc", "lxml", "pydantic", "matplotlib"} == set()
