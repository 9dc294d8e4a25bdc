import csv
import json
import multiprocessing
import shutil
import sqlite3
import time
from pathlib import Path

import numpy as np
import pytest

from mcts_server import Error
from mcts_server.analysis import run_study
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.study.definition import read_study
from mcts_server.analysis.study.replication import replicate
from mcts_server.analysis.study.responses import Responses
from mcts_server.analysis.study.store import open_store

BET = 'simulator = "bet"\npolicies = ["safe", "bold"]\n'
pytestmark = pytest.mark.usefixtures("no_report")


def rows(folder):
    with open(folder / "results.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_gains_effects_and_winners_are_the_known_ones(mcts, study_file, tmp_path):
    file = study_file(BET + "precision = 0.1\n[vary]\nedge = [-1, 0, 1]\nsize = [1, 4]")
    found = json.loads(mcts("study", file, "--out", tmp_path, "--json").stdout)
    bold = [row for row in rows(tmp_path) if row["policy"] == "bold"]
    assert len(bold) == 6
    for row in bold:
        assert float(row["gain"]) == pytest.approx(float(row["edge"]), abs=0.2)
        assert float(row["gain_high"]) - float(row["gain_low"]) <= 0.2
        assert (row["best"] == "clearly") == (row["edge"] == "1")
    effects = {(e["policy"], e["parameter"], e["to"]): e["mean"] for e in found["effects"]}
    assert effects["bold", "size", 4] == pytest.approx(3)  # exactly, since the luck is shared
    assert effects["bold", "edge", 1] == pytest.approx(2)
    assert effects["safe", "edge", 1] == pytest.approx(0)
    assert found["gains"]["bold"]["mean"] == pytest.approx(0, abs=0.2)
    assert "clearly best at 2 of them" in found["finding"]
    assert "is due to size. Taking size from 1 to 4 changes" in found["finding"]


def test_episodes_go_where_the_answer_is_unclear(study_file, tmp_path):
    file = study_file(BET + "precision = 0.1\nepisodes = 2000\n[vary]\nnoise = [0.5, 1.5, 9]")
    found = run_study(file, tmp_path)
    quiet, noisy, hopeless = gains = [row.cells[1].gain for row in found.rows]
    assert quiet.count < noisy.count / 3
    assert noisy.count == pytest.approx((1.96 * 1.5 / 0.1) ** 2, rel=0.3)
    assert hopeless.count == 2000
    # Their mean uses every episode. The noise of episode n is one draw, scaled for each point.
    assert found.gains[1].mean == pytest.approx(np.mean([gain.mean for gain in gains]))
    scales = list(zip((0.5, 1.5, 9), (gain.count for gain in gains), strict=True))
    variance = sum(a * b / max(m, n) for a, m in scales for b, n in scales) / 9
    assert found.gains[1].stderr == pytest.approx(variance**0.5, rel=0.1)


def test_intervals_hold_although_the_data_choose_when_to_stop(study_file, tmp_path):
    hits = 0
    for seed in range(100):
        study = read_study(study_file(BET + f"precision = 0.2\nseed = {seed}"))
        with open_store(tmp_path) as store:
            store.claim(study, restart=True)
            responses = Responses(study, store)
            replicate(responses, Workers(), ProgressMeter(None), study, 0.2)
            gain = responses.difference(*study.keys[0][::-1])
        hits += gain.low < 1 < gain.high
    assert hits >= 90


def test_a_latin_hypercube_has_a_point_in_each_slice_and_finds_a_slope(study_file, tmp_path):
    design = 'episodes = 20\ndesign = "Latin-Hypercube"\npoints = 10\n'
    vary = "[vary]\nedge = {from = 0, to = 1}\nsize = {from = 1, to = 10}"
    found = run_study(study_file(BET + design + vary), tmp_path)
    edges, sizes = np.transpose([(row.point["edge"], row.point["size"]) for row in found.rows])
    assert sorted((10 * edges).astype(int)) == list(range(10))
    assert sorted(sizes) == list(range(1, 11))
    changes = [effect.change.mean for effect in found.effects if effect.policy == "bold"]
    assert changes == pytest.approx([1, 9])


def test_a_search_option_varies_for_the_search_alone(study_file, tmp_path):
    text = 'simulator = "forks"\npolicies = ["scripted", "auto"]\nepisodes = 30\n'
    found = run_study(
        study_file(text + "set.lifts = [0.7, -0.1]\nvary.iterations = [1, 100]"), tmp_path
    )
    assert found.episodes == 90
    blind, sighted = (row for row in rows(tmp_path) if row["policy"] == "auto")
    assert float(blind["gain"]) < 0.4 < float(sighted["gain"])
    assert (sighted["opening"], sighted["switch_after"]) == ("high", "1.0")


def test_a_stopped_study_resumes_to_the_same_bytes(study_file, tmp_path):
    file = study_file(BET + "[vary]\nnoise = [1, 2]")
    whole = run_study(file, tmp_path / "whole")
    with pytest.raises(Error, match="run it again to resume"):
        run_study(file, tmp_path / "cut", watch=lambda progress: progress.done > 250)
    assert not (tmp_path / "cut" / "results.csv").exists()
    done = []
    run_study(file, tmp_path / "cut", watch=lambda progress: done.append(progress.done))
    assert 0 < max(done) < whole.episodes - 250
    assert rows(tmp_path / "cut") == rows(tmp_path / "whole")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_moment_damages_nothing(study_file, tmp_path):
    file, out = study_file(BET + "[vary]\nnoise = [1, 2, 3]"), tmp_path / "killed"
    run_study(file, tmp_path)
    began = time.perf_counter()
    run_study(file, tmp_path, restart=True)
    for moment in np.linspace(0, 1.5 * (time.perf_counter() - began), 16):
        shutil.rmtree(out, ignore_errors=True)
        study = multiprocessing.get_context("fork").Process(target=run_study, args=(file, out))
        study.start()
        study.join(moment)
        study.kill()
        study.join()
        assert not (out / "results.csv").exists() or rows(out) == rows(tmp_path)
        run_study(file, out)
        assert rows(out) == rows(tmp_path)


def test_a_changed_study_is_refused_and_a_reworded_one_is_not(study_file, tmp_path):
    run_study(study_file(BET + "episodes = 10"), tmp_path)
    before = rows(tmp_path)
    run_study(study_file('title = "New"  # words\nepisodes=10\n' + BET), tmp_path)
    for change in "episodes = 11", "episodes = 10\nseed = 2", "episodes = 10\nset.edge = 2":
        with pytest.raises(Error, match=r"different study.*--restart"):
            run_study(file := study_file(BET + change), tmp_path)
    assert rows(tmp_path) == before
    run_study(file, tmp_path, restart=True)
    assert float(rows(tmp_path)[1]["gain"]) == pytest.approx(float(before[1]["gain"]) + 1)


def test_a_changed_scenario_is_refused(study_file, tmp_path):
    scenario = Path("examples/scenarios/outpost.xml").read_text()
    study_file(scenario, "mine.xml")
    file = study_file('scenario = "mine.xml"\npolicies = ["scripted"]\nepisodes = 5')
    run_study(file, tmp_path)
    study_file(scenario.replace("Patrol", "Picket"), "mine.xml")
    with pytest.raises(Error, match="different study"):
        run_study(file, tmp_path)


def tamper(folder, statement):
    database = sqlite3.connect(folder / "episodes.sqlite", isolation_level=None)
    database.execute(statement)
    database.close()


def test_an_earlier_releases_study_opens_but_is_not_added_to(study_file, tmp_path):
    file = study_file(BET + "episodes = 10")
    found = run_study(file, tmp_path)
    tamper(tmp_path, "UPDATE study SET release = '0.0.1'")
    again = run_study(file, tmp_path).json()
    assert "played by release 0.0.1" in again["notes"].pop()
    assert again == found.json()
    tamper(tmp_path, "DELETE FROM batches WHERE stop = 10")
    with pytest.raises(Error, match=r"release 0\.0\.1"):
        run_study(file, tmp_path)
    tamper(tmp_path, "PRAGMA user_version = 5")
    with pytest.raises(Error, match="later release"):
        run_study(file, tmp_path, restart=True)


def test_a_busy_or_damaged_folder_is_named(study_file, tmp_path):
    file = study_file(BET)
    with open_store(tmp_path), pytest.raises(Error, match="another study is running"):
        run_study(file, tmp_path)
    (tmp_path / "episodes.sqlite").write_bytes(b"junk" * 1000)
    with pytest.raises(Error, match=r"episodes\.sqlite: .*damaged"):
        run_study(file, tmp_path)
    with pytest.raises(Error, match="is not a folder"):
        run_study(file, file)


def test_a_policy_with_parameters_of_its_own_is_paired_at_each_point(study_file, tmp_path):
    fixed = '{policy = "bold", set = {edge = 3}}'
    text = f'simulator = "bet"\npolicies = ["bold", {fixed}]\nepisodes = 50\nvary.edge = [1, 5]'
    found = run_study(study_file("tipping = false\n" + text), tmp_path)
    assert [row.cells[1].gain.mean for row in found.rows] == pytest.approx([2, -2])
    assert found.rows[0].cells[1].policy == "bold (edge = 3)"
    assert found.episodes == 3 * 50  # it is the same at both points, and so is played once


def test_a_win_at_one_point_is_told_though_the_average_is_unclear(study_file, tmp_path):
    file = study_file(BET + "episodes = 50\nset.edge = 0.3\nvary.noise = [0.01, 9]")
    found = run_study(file, tmp_path)
    assert found.leader == 1
    assert "safe is not clearly beaten" in found.finding
    assert "though bold is clearly best at 1 of them" in found.finding
