import json

from click.testing import CliRunner

from mcts_server.cli.main import main


def test_the_demo_explains_a_run_and_compares_with_the_script(monkeypatch):
    monkeypatch.setenv("MCTS_TOKEN", "meant for another server")
    done = CliRunner().invoke(main, ["demo", "--runs=6", "--iterations=100", "--json"])
    assert done.exit_code == 0, done.output
    assert "In sight: Feint" in done.stderr
    result = json.loads(done.stdout)
    assert result["requests"] > result["runs"] == 6
    gain = result["search"]["mean"] - result["scripted"]["mean"]
    assert result["gain"]["low"] <= gain <= result["gain"]["high"]
