"""A point that fails does not end its study."""

import json
import sqlite3
from contextlib import closing

import pytest

from mcts_server import Error
from mcts_server.analysis import run_study
from mcts_server.analysis.episodes import workers

FRAGILE = 'simulator = "fragile"\npolicies = ["random"]\nepisodes = 20\n'


@pytest.mark.parametrize("stage", ["build", "step", "exit"])
def test_it_is_named_and_left_out_and_then_retried(
    mcts, study_file, tmp_path, monkeypatch, no_report, stage
):
    file = study_file(f'{FRAGILE}set.stage = "{stage}"\nvary.a = [2, 0, 1]')
    monkeypatch.setenv("FRAGILE_AT", "2")
    done = mcts("study", file, "--out", tmp_path, "--json", "--workers=1")
    printed = json.loads(done.stdout)
    assert done.exit_code == 1
    assert "The policy random failed at a = 2: " in done.stderr
    assert "did not converge" in printed["failures"][0]["cause"]
    assert printed["finding"].startswith("1 of the 3 points failed")
    assert [row["point"]["a"] for row in printed["results"]] == [0, 1]
    assert printed["effects"][0]["mean"] == pytest.approx(1)
    monkeypatch.delenv("FRAGILE_AT")
    played = []
    again = run_study(file, tmp_path, watch=played.append)
    assert played[-1].done <= 20
    assert again.json() == run_study(file, tmp_path / "clean").json()


def test_the_report_says_so_and_a_later_release_still_does(study_file, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAGILE_AT", "2")
    found = run_study(file := study_file(FRAGILE + "vary.a = [1, 2]"), tmp_path)
    assert "in step" in found.failures[0].traceback
    assert "ArithmeticError: did not converge" in (tmp_path / "report.html").read_text()
    with closing(sqlite3.connect(tmp_path / "episodes.sqlite")) as database, database:
        database.execute("UPDATE study SET release = '0.0.1'")
    assert run_study(file, tmp_path).failures == found.failures


def test_a_failure_in_another_process_keeps_its_cause(study_file, tmp_path, monkeypatch, no_report):
    def slots(self):
        self._executor = self._executor or workers.ProcessPool(1)
        return 1000  # so that every batch is sent there

    monkeypatch.setenv("FRAGILE_AT", "2")
    monkeypatch.setattr(workers.Workers, "_slots", slots)
    found = run_study(study_file(FRAGILE + "vary.a = [1, 2, 3]"), tmp_path, workers=2)
    assert [failure.point for failure in found.failures] == [{"a": 2}]
    assert "In a worker process" in found.failures[0].traceback
    assert [row.cells[0].episodes for row in found.rows] == [20, 20]


def test_it_is_an_error_if_every_point_fails(study_file, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAGILE_AT", "2")
    with pytest.raises(Error, match=r"no point could be played.*did not converge"):
        run_study(study_file(FRAGILE + "vary.a = [2]"), tmp_path)


def test_the_way_on_after_a_mend_is_the_one_that_is_told(
    mcts, study_file, tmp_path, monkeypatch, no_report
):
    monkeypatch.setenv("FRAGILE_AT", "2")
    words = "study", study_file(FRAGILE + "vary.a = [1, 2]"), "--out", tmp_path, "--workers=1"
    assert "If you mend either, add --restart" in mcts(*words).stderr
    monkeypatch.delenv("FRAGILE_AT")
    monkeypatch.setattr("mcts_server.analysis.study.store._code_digest", lambda _: "mended")
    assert [mcts(*words).exit_code, mcts(*words, "--restart").exit_code] == [1, 0]


def test_an_effect_spans_only_the_points_that_were_played(
    study_file, tmp_path, monkeypatch, no_report
):
    monkeypatch.setenv("FRAGILE_AT", "0")
    text = FRAGILE + 'design = "latin hypercube"\nvary.a = {from = 0, to = 9}'
    (effect,) = run_study(study_file(text), tmp_path).json()["effects"]
    assert (effect["from"], effect["to"], effect["mean"]) == (1, 9, pytest.approx(8))
