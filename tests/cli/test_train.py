import json

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.learning import load_model


@pytest.fixture
def mcts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_train_resume_and_play(mcts, tmp_path):
    line = "train air_defence --set threats=4 --out m.json --seed 1"
    first = json.loads(mcts(f"{line} --episodes 1500 --json").stdout)
    assert (first["episodes"], first["seed"], len(first["curve"])) == (1500, 1, 20)
    assert "learned policy" in (tmp_path / "m.html").read_text()

    assert "After 4,000 episodes" in mcts(f"{line} --episodes 4000 --resume").stdout
    played = mcts(
        "run air_defence --set threats=4 --policy learned --model m.json "
        "--episodes 1000 --seed 1 --workers 1 --json"
    )
    assert json.loads(played.stdout)["low"] > 0.7873  # the myopic heuristic

    refused = mcts("train air_defence --set threats=8 --out m.json --resume")
    assert (refused.exit_code, "resume without --set" in refused.stderr) == (2, True)
    assert mcts(f"{line} --rate 7").exit_code == 2
    assert load_model("m.json").episodes == 4000

    mcts(f"{line} --episodes 10")
    assert "will be kept as m.json.previous.2" in mcts(f"{line} --episodes 20").stderr
    names = ("m.json", "m.json.previous", "m.json.previous.2")
    assert [load_model(name).episodes for name in names] == [20, 4000, 10]


def test_a_page_that_nobody_named_is_not_replaced(mcts, tmp_path):
    (tmp_path / "m.html").write_text("my notes")
    refused = mcts("train air_defence --out m.json --episodes 10")
    assert (refused.exit_code, "m.html would be lost" in refused.stderr) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my notes"]
    assert mcts("train air_defence --out m.json --episodes 10 --report m.html").exit_code == 0


def test_the_same_learner_beats_the_scripts_of_another_simulator(mcts):
    trained = json.loads(
        mcts("train grenadier --out g.json --episodes 2000 --samples 8 --seed 1 --json").stdout
    )
    assert trained["settings"]["shared"] == []
    learned, scripted = (
        json.loads(
            mcts(
                f"run grenadier --model g.json --policy {policy} --episodes 2000 --seed 1 "
                "--workers 1 --json"
            ).stdout
        )
        for policy in ("learned", "priority")
    )
    assert learned["low"] > scripted["high"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train tiger --out m.json", "Tiger offers no features"),
        ("train air_defence --out m.json --resume", "m.json: No such file"),
        ("train air_defence --out .", "must name a file"),
        ("train air_defence --out m.html", "choose a different name"),
        ("train air_defence --out m.json --hidden 8,x", "not a whole number"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(mcts, tmp_path, line, cause):
    result = mcts(line)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
