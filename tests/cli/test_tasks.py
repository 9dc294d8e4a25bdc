"""The commands that are generated from tasks."""

import json
import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.registry import registry
from tests.service.harness import PLUGIN, light_server, mcts


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MCTS_SERVER", raising=False)
    (tmp_path / "in").mkdir()
    for name in "a.csv", "B.CSV", "notes.txt", ".hidden.csv", "~$a.csv":
        (tmp_path / "in" / name).write_bytes(b"\xff\x00")
    yield lambda *words: CliRunner().invoke(main, [*words, "--plugin", PLUGIN])
    registry.cache_clear()


def test_every_kind_of_field_becomes_a_parameter_and_survives_a_server_and_a_record(run, tmp_path):
    words = "echo in --extra in/notes.txt --rules REPORT --times 1e3 --loud --names x --names y"
    words = [*words.split(), "--weights", '{"w": 2}']
    expected = {
        "files": {"B.CSV": "ff00", "a.csv": "ff00"},
        "extra": 2,
        "rules": "report",
        "times": 1000,
        "loud": True,
        "names": ["x", "y"],
        "weights": {"w": 2},
    }
    assert json.loads(run(*words).stdout) == expected
    with light_server() as server:
        remote = run(*words, "--server", server.address, "--record", "r.json", "--out", "out.txt")
    assert json.loads(remote.stdout) == expected
    assert (tmp_path / "out.txt").read_text() == "report"
    assert run("replay", "r.json").exit_code == 0


def test_a_result_is_shown_even_if_it_cannot_be_saved(run, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    done = run("echo", "in", "--record", "r.json")
    assert (done.exit_code, json.loads(done.stdout)["times"]) == (2, 1)
    assert "cannot write" in done.stderr


@pytest.mark.parametrize("flag", ["--record", "--out"])
def test_an_output_never_replaces_an_input(run, tmp_path, flag):
    done = run("echo", "in", flag, "./in/a.csv")
    assert done.exit_code == 2
    assert (tmp_path / "in/a.csv").read_bytes() == b"\xff\x00"


def test_replay_repeats_a_time_limited_request_and_says_what_differs(run, tmp_path):
    run("count", "--seconds", "0.02", "--record", "r.json")
    assert run("replay", "r.json").stdout == "The result of count is the same as recorded.\n"
    record = json.loads((tmp_path / "r.json").read_text())
    record["result"]["value"] = 0.5
    record["versions"] |= {"numba": "0.1", "system": "VMS"}
    (tmp_path / "r.json").write_text(json.dumps(record))
    done = run("replay", "r.json")
    assert done.exit_code == 1
    assert "value: recorded 0.5, now nothing" in done.stdout
    assert "numba was 0.1" in done.stdout
    assert "system was VMS" in done.stdout


def test_ctrl_c_gives_the_best_answer_so_far_and_a_record_that_replays(tmp_path):
    announce = (  # says when the command has taken over Ctrl-C
        "import signal, sys; from mcts_server.cli.main import main; install = signal.signal\n"
        "signal.signal = lambda *given: (install(*given), print(file=sys.stderr))[0]; main()"
    )
    words = ["count", "--plugin", PLUGIN, "--iterations=1e7", "--record", tmp_path / "r.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", announce, *words], **pipes) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate(timeout=30)
    assert 0 < json.loads(printed)["iterations"] < 10**7
    assert "Interrupted" in said
    assert mcts("replay", tmp_path / "r.json").returncode == 0
