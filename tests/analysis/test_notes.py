"""Whatever was assumed or cut short is said by every command, in print, in JSON and on the page."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server.analysis import compare, compare_courses, play, run_study
from mcts_server.cli.main import main

MARCH = """<DAFSScenario stopTime="{stop}">
  <PlatformType name="soldier"/><SensorType name="eye" maxRange="5000"/>
  <MunitionType munition="rifle" maxRange="100" period="4" load="50"/>
  <LinearKillProbability munitionType="rifle" platformType="soldier" minRangePK="1" maxRangePK="1"/>
  <Mover name="b" type="soldier" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="2" camouflage="ash">
    <Sensor type="eye"/><Munition type="rifle"/><Waypoint x="1000" y="0"/>
  </Mover>
  <Mover name="r" type="soldier" affiliation="Red" xLoc="700" yLoc="0" maxSpeed="0"/>
  {objective}
</DAFSScenario>"""
STUDY = 'scenario = "march.xml"\npolicies = ["scripted"]\nepisodes = 10'
COMMANDS = {
    "run": "run march.xml --policy scripted --episodes 10 --workers 1",
    "compare": "compare march.xml march.xml --episodes 10 --workers 1 --out out",
    "study": "study study.toml --workers 1 --out out",
    "explain": "explain march.xml --iterations 50 --replications 10 --courses 0 --out out",
    "decide": "decide march.xml --iterations 50",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def march(stop, objective=""):
    Path("march.xml").write_text(MARCH.format(stop=stop, objective=objective))
    return "march.xml"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_readers_notes_and_a_short_horizon_reach_every_result(command):
    march(stop=100)
    Path("study.toml").write_text(STUDY)
    words = COMMANDS[command].split()
    printed, as_json = (
        CliRunner().invoke(main, words + more, catch_exceptions=False).stdout
        for more in ([], ["--json"])
    )
    texts = [" ".join(printed.split()), " ".join(json.loads(as_json)["notes"])]
    texts += [Path("out/report.html").read_text()] if "--out" in words else []
    for text in texts:
        assert "camouflage" in text
        assert "Time ran out in 100% of the runs" in text


def test_they_reach_a_comparison_of_search_and_script():
    found = compare(march(stop=100), episodes=2, iterations=20, seed=1)
    for text in " ".join(found.json()["notes"]), found.html():
        assert "camouflage" in text
        assert "Time ran out" in text


@pytest.mark.parametrize(
    ("stop", "objective", "last_shot", "duration", "unfinished"),
    [
        (100, "", 0, 100, 1),
        (900, "", 300, 300, 0),
        (900, '<Objective side="Blue" x="1000" y="0" radius="100"/>', 300, 450, 0),
        (400, '<Objective side="Blue" x="1000" y="0" radius="100"/>', 300, 400, 1),
    ],
)
def test_a_battle_lasts_until_it_is_decided(stop, objective, last_shot, duration, unfinished):
    found = play(march(stop, objective), "scripted", episodes=2, seed=1)
    means = [found.measures[name].mean for name in ("last_shot", "duration", "unfinished")]
    assert means == pytest.approx([last_shot, duration, unfinished], abs=0.01)
    assert any("Time ran out" in note for note in found.notes) == unfinished


@pytest.mark.parametrize(("waypoint", "unfinished"), [(19_000, 0), (2_000, 1)])
def test_a_battle_is_unfinished_only_if_someone_may_yet_fight(waypoint, unfinished):
    lorry = f"""<Mover name="lorry" type="soldier" affiliation="Blue" xLoc="9000" yLoc="0"
      maxSpeed="1"><Waypoint x="{waypoint}" y="0"/></Mover>
      <Mover name="far" type="soldier" affiliation="Red" xLoc="-9000" yLoc="0" maxSpeed="0"/>"""
    found = play(march(900, lorry), "scripted", episodes=2, seed=1)
    assert found.measures["unfinished"].mean == unfinished


def study_notes(more):
    Path("study.toml").write_text(f"{STUDY}\n[vary]\n{more}")
    run_study("study.toml", "out", restart=True)
    return Path("out/report.html").read_text()


def test_a_study_says_which_course_a_note_is_about():
    Path("plain.xml").write_text(Path(march(900)).read_text().replace(' camouflage="ash"', ""))
    page = study_notes('course = ["plain.xml", "march.xml"]')
    assert re.search("march.xml: [^<]*camouflage", page)
    assert "plain.xml: " not in page


def test_a_study_says_where_a_kill_probability_stops_at_one():
    march(900)
    assert "past 1" in study_notes("weapon.rifle.kill_scale = [1, 2]")


def test_a_run_and_a_study_say_whose_side_is_own():
    assert play(march(900), "scripted", episodes=2).json()["side"] == "Blue"
    assert "own losses are Blue" in study_notes("weapon.rifle.period = [4, 5]")


def test_a_course_with_its_own_objective_or_stop_time_is_scored_like_the_first_and_noted():
    Path("first.xml").write_text(Path(march(900)).read_text())
    march(800)
    assert re.search(
        "first.xml: [^<]*another stop", study_notes('course = ["first.xml", "march.xml"]')
    )
    march(900, '<Objective side="Blue" x="0" y="0" radius="50"/>')
    for courses in ["first.xml", "march.xml"], ["march.xml", "first.xml"]:
        found = compare_courses(courses, episodes=10, opponent="scripted", seed=1)
        first, second = found.verdicts[0].courses
        assert second.gain(first).mean == 0
        assert "weight of the first" in " ".join(found.json()["notes"])
    assert "weight of the first" in study_notes('course = ["first.xml", "march.xml"]')
