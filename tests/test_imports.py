"""Imports point inwards, and the bundled plugins use only what anyone's may."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A package may import from its own layer or a later one, and from the top-level modules.
LAYERS = [
    {"cli"},
    {"service"},
    {"v1", "analysis", "checks", "engagement", "allocation", "learning", "scenario"},
    {"engine", "simulators", "native"},
]
RANK = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}


def imports(*folders):
    """Each (file, module, name) imported anywhere in the files under these folders."""
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((file.relative_to(ROOT), alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file.relative_to(ROOT), node.module, a.name) for a in node.names)


def test_imports_point_inwards():
    wrong = set()
    for file, module, name in imports("mcts_server"):
        home, (top, package, *_) = file.parts[1], f"{module}.{name}".split(".")
        if file.name in ("__init__.py", "__main__.py") and len(file.parts) == 2:
            continue
        outward = top == "mcts_server" and RANK.get(package, 9) < RANK.get(home, 2)
        wire = top in ("grpc", "google", "grpc_health", "grpc_reflection") or package == "v1"
        if (
            outward
            or (wire and home not in ("service", "v1"))
            or top in ("mcts_adapters", "mcts_plugins")
        ):
            wrong.add((str(file), module))
    assert wrong == set()


def test_plugins_use_public_names_only():
    wrong = {
        (str(file), module, name)
        for file, module, name in imports("adapters", "plugins", "examples")
        if module.split(".")[0] == "mcts_server"
        and name not in (None, "limits")
        and not (module.count(".") < 2 and name in getattr(import_module(module), "__all__", ()))
    }
    assert wrong == set()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mcts_server", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rsplit("|", 1)[-1].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert loaded & {"numpy", "numba", "grpc", "lxml", "pydantic", "matplotlib"} == set()
