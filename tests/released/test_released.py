"""What each release wrote, byte for byte, still opens whole. Never change these files."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server import __version__
from mcts_server.cli.main import main
from mcts_server.learning import load_model
from mcts_server.records import read_record, write_record
from mcts_server.registry import registry

HERE = Path(__file__).parent
every_record = pytest.mark.parametrize(
    "file", sorted(HERE.glob("records/*.json")), ids=lambda file: file.stem
)


def mcts(*words):
    done = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code < 2, done.output
    return json.loads(done.stdout)


def holds(whole, part):
    """Whether all of some JSON is in some other, which may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


@every_record
def test_a_record_opens_whole(file, tmp_path):
    write_record(tmp_path / "again.json", read_record(file))
    then, now = (json.loads(path.read_text()) for path in (file, tmp_path / "again.json"))
    del then["created"], then["version"]
    if then["task"] == "decide":
        del then["arguments"]["routes"]  # the one field that has gone
    assert holds(now, then)


@every_record
def test_a_record_replays_or_says_that_the_version_has_changed(file):
    report = mcts("replay", file)
    assert f"mcts-server was 0.1.0, and is now {__version__}" in report["versions"]
    if file.stem != "lent-search":  # whose transcript answers only the questions asked then
        assert not any("now fails" in line for line in report["differences"])
    if file.stem == "allocate":  # an exact value is the same in any version
        assert not any(line.startswith("value") for line in report["differences"])


def test_a_model_opens_whole_and_plays_as_it_did(tmp_path):
    load_model(HERE / "model.json").save(tmp_path / "again.json")
    then, now = (json.loads(p.read_text()) for p in (HERE / "model.json", tmp_path / "again.json"))
    del then["checksum"], then["version"]
    assert holds(now, then)
    words = "run air_defence --policy learned --episodes 200 --seed 1 --workers 1 --model"
    assert mcts(*words.split(), HERE / "model.json")["mean"] == pytest.approx(0.545, abs=0.1)


def test_a_finished_study_reports_the_episodes_that_it_holds(tmp_path):
    study = shutil.copytree(HERE / "study", tmp_path / "study")
    printed = mcts("study", study / "study.toml", "--out", study / "results", "--workers=1")
    assert printed["episodes"] == 160
    then, now = (
        list(csv.DictReader((folder / "results/results.csv").read_text().splitlines()))
        for folder in (HERE / "study", study)
    )
    kept = "weapon.Mortar.rounds", "policy", "episodes", "mean", "gain", "steps", "p50"
    assert [[row[key] for key in kept] for row in now] == [[row[k] for k in kept] for row in then]
    assert "What the mortars need" in (study / "results/report.html").read_text()


def test_what_was_typed_into_a_finished_studys_results_is_kept(tmp_path):
    study = shutil.copytree(HERE / "study", tmp_path / "study")
    table = study / "results/results.csv"
    table.write_text(edited := table.read_text() + "checked against the range trials\n")
    for _ in range(2):
        mcts("study", study / "study.toml", "--out", study / "results", "--workers=1")
    assert [file.read_text() for file in table.parent.glob("results.csv.*")] == [edited]


def test_a_study_of_format_2_keeps_its_episodes_though_more_would_now_be_played(tmp_path):
    study = shutil.copytree(HERE / "study2", tmp_path / "study")
    printed = mcts("study", study / "study.toml", "--out", study / "results", "--workers=1")
    assert [(row["episodes"], row["mean"]) for row in printed["results"]] == [(50, 0.5)] * 2
    # The enemy is unarmed, so no episode can end below a half.
    assert all(row["low"] == 0.5 < row["high"] for row in printed["results"])
    assert "played by release 0.2.0" in printed["notes"][-1]
    assert "duration is the time of the last shot" in printed["notes"][-2]
    measures = printed["results"][0]["measures"]
    assert measures["last_shot"]["mean"] == measures["duration"]["mean"]


def test_a_study_that_set_routes_keeps_its_episodes(tmp_path):
    study = shutil.copytree(HERE / "study-routes", tmp_path / "study")
    printed = mcts("study", study / "study.toml", "--out", study / "results", "--workers=1")
    assert printed["episodes"] == 10
    assert "played by release 0.2.0" in printed["notes"][-1]


def test_a_study_keeps_the_scenario_that_it_gave_its_orders_to(tmp_path):
    study = shutil.copytree(HERE / "study-courses", tmp_path / "study")
    words = "study", study / "study.toml", "--out", study / "results", "--workers=1"
    then = list(csv.DictReader((study / "results/results.csv").read_text().splitlines()))
    printed = mcts(*words)
    means = [row["mean"] for row in printed["results"]]
    assert means == pytest.approx([float(row["mean"]) for row in then])
    assert "orders.xml: The stored episodes give these orders to one.xml" in printed["notes"][0]
    again = CliRunner().invoke(main, [*map(str, words), "--restart"])
    assert "unknown unit 'First'" in again.output  # which only one.xml has


@pytest.mark.parametrize("release", [1, 2])
def test_a_stored_hypercube_is_ranked_anew_and_gets_no_more_points(tmp_path, request, release):
    request.addfinalizer(registry.cache_clear)
    registry.cache_clear()
    stored = HERE / f"study{release}-crossing"
    study = shutil.copytree(stored, tmp_path / "study")
    words = "study", study / "study.toml", "--out", study / "results", "--workers=1"
    printed = mcts(*words, "--plugin", study / "wager.py")
    then, now = (
        list(csv.DictReader((folder / "results/results.csv").read_text().splitlines()))
        for folder in (stored, study)
    )
    kept = "edge", "policy", "episodes", "mean", "gain", "steps", "p50"
    assert [[row[key] for key in kept] for row in now] == [[row[k] for k in kept] for row in then]
    assert printed["episodes"] == 160
    chief = next(each for each in printed["ranking"] if each["policy"] == "bold")
    assert (chief["parameters"], chief["clear"]) == (["edge" if release == 1 else "size"], True)
    # Only the first has points that differ in one factor alone.
    assert [(p["low"], p["high"]) for p in printed["tipping"]] == [(-5, 5)] * (release == 1)
    store = "results/episodes.sqlite"
    assert (study / store).read_bytes() == (stored / store).read_bytes()
