import json

from click.testing import CliRunner

from mcts_server.cli.main import main


def test_the_demo_plays_both_scenarios_and_compares_with_the_script(monkeypatch):
    monkeypatch.setenv("MCTS_TOKEN", "meant for another server")
    done = CliRunner().invoke(main, ["demo", "--runs=6", "--iterations=100", "--json"])
    assert done.exit_code == 0, done.output
    assert "Enemy units in contact: 1," in done.stderr
    assert "THE COMPANY ATTACK" in done.stderr
    result = json.loads(done.stdout)
    assert result["requests"] > result["runs"] == 6
    gain = result["search"]["mean"] - result["scripted"]["mean"]
    assert result["gain"]["low"] <= gain <= result["gain"]["high"]
    assert result["company"]["requests"] > result["company"]["runs"] == 2


def test_the_files_of_the_company_attack_never_replace_an_edited_one(tmp_path):
    words = ["demo", "--files", str(tmp_path)]
    assert [CliRunner().invoke(main, words).exit_code for _ in range(2)] == [0, 0]
    assert "Tank Troop" in (tmp_path / "flank.xml").read_text()
    (tmp_path / "flank.xml").write_text("mine")
    assert "would be lost" in CliRunner().invoke(main, words).output
    assert (tmp_path / "flank.xml").read_text() == "mine"
