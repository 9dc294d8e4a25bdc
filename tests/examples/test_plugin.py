import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ROSTER = EXAMPLES / "plugin" / "roster.xml"

# One process runs every command, since each new one would load the compiled search again.
SCRIPT = """
import json, sys
from click.testing import CliRunner
from mcts_server.cli.main import main
results = [CliRunner().invoke(main, [*words, "--json"], catch_exceptions=False)
           for words in json.loads(sys.argv[1])]
print(json.dumps([json.loads(r.stdout) if r.stdout else r.stderr for r in results]))
"""


def test_the_example_package_installs_and_each_plugin_works(tmp_path):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", tmp_path]
    subprocess.run([*install, EXAMPLES / "plugin"], check=True)
    quick = ["--iterations", "500", "--seed", "1"]
    commands = [
        ["check", "roster", ROSTER],
        ["check", "raid"],
        ["decide", ROSTER, *quick],
        ["decide", EXAMPLES / "formats" / "jdafs.xml", "--sampler", "northern_edge", *quick],
        ["run", "raid", "--policy", "cautious", "--episodes", "1000", "--seed", "1"],
        ["advise", "1", *quick],
        ["advise", "9", *quick],
    ]
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps(commands, default=str)],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        stdout=subprocess.PIPE,
        check=True,
    )
    adapter, simulator, decided, sampled, played, early, late = json.loads(done.stdout)
    for report in adapter, simulator:
        assert (report["problems"], report["warnings"]) == ([], [])
    assert [order["unit"] for order in decided["orders"]] == ["Anvil", "Briar"]
    assert '<Move piece="Anvil"' in decided["orders_xml"]
    assert [order["unit"] for order in sampled["orders"]] == ["Guard1", "Guard2"]
    assert played["mean"] == pytest.approx(0.7 * 2, abs=0.1)
    assert (early["action"], late["action"]) == ("press on", "withdraw")
