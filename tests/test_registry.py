import importlib.metadata

import pytest

from mcts_server import Error, load_simulator
from mcts_server.registry import Registry, registry

PLUGIN = "from mcts_server import hookimpl\n@hookimpl\ndef {hook}(): return {{'mine': 'math:pi'}}\n"


def test_a_broken_plugin_is_reported_and_the_rest_load(monkeypatch):
    broken = importlib.metadata.EntryPoint("broken", "no_such_module", "mcts_server")
    installed = importlib.metadata.entry_points(group="mcts_server")
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [broken, *installed])
    found = registry.__wrapped__()
    assert "tiger" in found.names("simulator")
    with pytest.raises(Error, match="no_such_module failed to load: ModuleNotFoundError"):
        found.get("simulator", "from_that_plugin")


def test_a_clash_names_both_plugins(tmp_path):
    found = Registry()
    for name in ("one.py", "two.py"):
        (tmp_path / name).write_text(PLUGIN.format(hook="mcts_policies"))
    found.load_file(tmp_path / "one.py")
    assert found.get("policy", "mine") == pytest.approx(3.14159)
    found.load_file(tmp_path / "two.py")
    with pytest.raises(Error, match=r"one\.py and .*two\.py"):
        found.get("policy", "mine")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1 / 0", "ZeroDivisionError"), (PLUGIN.format(hook="mcts_polices"), "polices")],
)
def test_a_bad_plugin_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.py").write_text(text)
    with pytest.raises(Error, match=cause):
        Registry().load_file(tmp_path / "bad.py")


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("tigr", {}, "Did you mean 'tiger'"),
        ("tiger", {"acuracy": 1}, "Did you mean 'accuracy'"),
        ("tiger", {"accuracy": "high"}, "must be a number"),
        ("tiger", {"horizon": 1.5}, "must be a whole number"),
    ],
)
def test_bad_simulator_requests(name, parameters, message):
    with pytest.raises(Error, match=message):
        load_simulator(name, **parameters)
