import json
import subprocess
import sys

from click.testing import CliRunner

from mcts_server.cli.main import main

FAULTY = """
from mcts_server import hookimpl

class Faulty:
    def initial_state(self, rng): return []
    def actions(self, state): return [] if state else [1]
    def step(self, state, action, rng): return state.append(action) or state, 0.0

@hookimpl
def mcts_simulators(): return {"faulty": Faulty}
"""


def test_a_problem_exits_1_and_says_how_to_fix_it(tmp_path):
    (plugin := tmp_path / "faulty.py").write_text(FAULTY)
    command = [sys.executable, "-m", "mcts_server", "check", "faulty", "--plugin", plugin]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Found: step changed the state" in done.stdout
    assert "Fix: Return a new state" in done.stdout


def test_json():
    result = CliRunner().invoke(main, ["check", "tiger", "--set", "accuracy=0.7", "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["kind"]) == (0, True, "compiled simulator")


def test_an_adapter_needs_a_sample():
    result = CliRunner().invoke(main, ["check", "msdl"])
    assert result.exit_code == 2
    assert "mcts check msdl FILE" in result.stderr


def test_a_plugins_rule_is_listed_and_hinders_no_check(tmp_path):
    (plugin := tmp_path / "rules.py").write_text(FAULTY.replace("mcts_simulators", "mcts_rules"))

    def mcts(*arguments):
        command = [sys.executable, "-m", "mcts_server", *arguments, "--plugin", plugin]
        return subprocess.run(command, capture_output=True, text=True)

    assert "faulty" in json.loads(mcts("plugins", "--json").stdout)["rules"]
    assert mcts("check", "jdafs", "examples/formats/jdafs.xml").returncode == 0
    assert "unknown simulator 'faulty'" in mcts("check", "faulty").stderr
