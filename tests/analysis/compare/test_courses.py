"""Courses of action, and what `run` and `study` make of the same battles."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from lxml import html

from mcts_server import Error
from mcts_server.analysis import compare_courses, play, run_study
from mcts_server.analysis.compare.paired_runs import Course
from mcts_server.analysis.compare.verdicts import parting
from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.episodes.specs import spec_for
from mcts_server.options import Options
from mcts_server.samples import Sample
from mcts_server.service.launch import local_server
from tests.analysis.toys import near

BATTLE = """<DAFSScenario stopTime="600"><Side name="Blue"/><Side name="Red"/>
<SensorType name="Eyes" maxRange="{sight}"/>
<PlatformType name="Inf" value="1"/><PlatformType name="Truck" value="1"/>
<MunitionType munition="rifle" maxRange="500" period="10" load="{load}"/>
<LinearKillProbability munitionType="rifle" platformType="Inf" minRangePK="0.2" maxRangePK="0.2"/>
{movers}</DAFSScenario>"""
LORRY = '<Mover name="Lorry" type="Truck" affiliation="Blue" xLoc="0" yLoc="-90000" maxSpeed="0"/>'


def unit(name, side, y, count=1, speed=0, armed=True, more=""):
    rifle = '<Munition type="rifle"/>' * armed
    return (
        f'<Mover name="{name}" type="Inf" affiliation="{side}" xLoc="0" yLoc="{y}" qty="{count}" '
        f'maxSpeed="{speed}"><Sensor type="Eyes"/>{rifle}{more}</Mover>'
    )


def battle(name, *movers, sight=5000, load=1000):
    Path(name).write_text(BATTLE.format(movers="\n".join(movers), sight=sight, load=load))
    return name


def table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


RED = unit("R", "Red", 300, 3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    battle("two.xml", unit("B", "Blue", 0, 2), RED)
    battle("five.xml", unit("B", "Blue", 0, 5), RED)
    battle("lorry.xml", LORRY, unit("B", "Blue", 0, 2), RED)


@pytest.fixture
def compared(mcts):
    def run(*words):
        result = mcts("compare", *words, "--seed=1", "--episodes=200", "--workers=1", "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("other", ["two.xml", "lorry.xml"])
def test_the_same_battle_gains_exactly_nothing_with_or_without_an_idle_lorry(compared, other):
    found = compared("two.xml", other)
    assert list(found["against"]) == ["scripted", "reactive"]
    for against in found["against"].values():
        assert [c["gain"]["mean"] for c in against["courses"]] == [0, 0]
        gain = against["courses"][1]["gain"]  # only the same file cannot differ in some rare run
        assert -gain["low"] == gain["high"] < 0.03
        assert (gain["high"] == 0) == (other == "two.xml")
    assert found["best"] is None
    assert len({course["name"] for course in found["courses"]}) == 2


def test_an_idle_lorry_is_worth_nothing_in_a_study(study_file):
    text = (
        'scenario = "lorry.xml"\npolicies = ["scripted"]\nvary.entity.Lorry.present = [false, true]'
    )
    found = run_study(study_file(text), "out")
    assert found.effects[0].change.mean == pytest.approx(0, abs=1e-12)
    assert found.finding.startswith("No parameter clearly changes")


def test_a_run_starts_where_the_file_puts_an_unseen_enemy():
    far = unit("R", "Red", 20_000, 5, 1.5, more='<Waypoint x="0" y="0"/>')
    found = play(battle("far.xml", unit("B", "Blue", 0), far, sight=500), "scripted", side="Blue")
    assert (found.mean, found.stderr) == pytest.approx((1 / 6, 0))
    assert "first_contact" not in found.measures


def test_a_sensor_that_reaches_no_further_enemy_is_worth_nothing(study_file):
    battle("far.xml", unit("B", "Blue", 0, 2), RED, unit("Far", "Red", 9000, 3))
    text = (
        'scenario = "far.xml"\npolicies = ["scripted"]\nvary.side.Blue.sensor_range = [400, 4000]'
    )
    assert run_study(study_file(text), "out").effects[0].change.mean == pytest.approx(0, abs=1e-12)


def test_a_search_in_a_run_knows_neither_where_an_unseen_enemy_is_nor_his_kind():
    def first_decision(y, opponent):
        box = '<Box minX="-50" minY="700" maxX="50" maxY="2000"/><Waypoint x="0" y="0"/>'
        movers = unit("B", "Blue", 0, 2, speed=2), unit("R", "Red", y, speed=2, more=box)
        simulator = spec_for(battle("hidden.xml", *movers, sight=500)).build()
        players = Players(simulator, "auto", opponent, Options(iterations=100))
        return Episode(players, 1).move()[1].options

    assert first_decision(800, "scripted") == first_decision(1900, "reactive")


def test_measures_match_the_closed_forms_of_three_shots_at_a_target():
    file = battle("shots.xml", unit("B", "Blue", 0), unit("R", "Red", 300, armed=False), load=3)
    found = play(file, "scripted", episodes=4000, seed=1).measures
    for name in "enemy_losses", "enemy_losses.Inf", "own_kills.Inf>Inf":
        assert near(found[name], 1 - 0.8**3)
    assert near(found["own_rounds"], 1 + 0.8 + 0.8**2)
    assert found["own_losses"].mean == 0


def test_gains_are_those_of_runs_on_one_scale(compared):
    found = compared("two.xml", "five.xml")
    two, five = found["courses"]
    assert two["mean"] == pytest.approx(play("two.xml", "scripted", episodes=200, seed=1).mean)
    changes = {name: change["mean"] for name, change in five["differences"].items()}
    assert five["gain"]["mean"] == pytest.approx(
        (changes["enemy_losses"] - changes["own_losses"]) / 5
    )
    assert found["best"] == "five.xml"
    assert found["finding"].startswith("Choose five.xml.")


def test_a_file_of_orders_is_a_course_and_a_factor(compared, study_file):
    battle("stay.xml", unit("B", "Blue", 0, speed=20), unit("R", "Red", 480, 3))
    Path("go.xml").write_text('<Orders><Order unit="B" kind="move" x="0" y="-900"/></Orders>')
    stay, go = compared("stay.xml", "go.xml")["courses"]
    assert go["measures"]["own_losses"]["mean"] == pytest.approx(1 - 0.8**3, abs=0.1)  # one volley
    assert stay["measures"]["own_losses"]["mean"] > 0.9
    text = 'scenario = "stay.xml"\npolicies = ["scripted"]\nepisodes = 200\nprecision = 0\n'
    text += 'vary = {course = ["stay.xml", "go.xml"], opponent = ["scripted", "reactive"]}'
    rows = run_study(study_file(text), "out").rows
    assert [rows[n].cells[0].value.mean for n in (0, 2)] == pytest.approx(
        [stay["mean"], go["mean"]]
    )
    Path("go.xml").write_text('<Orders><Order unit="B"/></Orders>')
    with pytest.raises(Error, match="different study"):
        run_study("study.toml", "out")


def test_a_stopped_study_of_numbers_resumes_to_the_same_tables(study_file, monkeypatch):
    monkeypatch.setattr("mcts_server.analysis.study.run._write_report", lambda *_: None)
    text = 'scenario = "two.xml"\npolicies = ["scripted"]\nepisodes = 70\nkills = 60\nprecision = 0'
    file = study_file(text + "\nvary.side.Blue.count = {from = 1, to = 5, steps = 3}")
    losses = [row.cells[0].measures["enemy_losses"].mean for row in run_study(file, "whole").rows]
    assert losses == sorted(set(losses))
    with pytest.raises(Error, match="resume"):
        run_study(file, "cut", watch=lambda progress: progress.done > 70)
    run_study(file, "cut")
    for name in "results.csv", "measures.csv", "runs.csv", "kills.csv":
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()
    logged = [run for run in table("cut/runs.csv") if int(run["run"]) <= 60]
    lost = sum(int(run["own_losses"]) + int(run["enemy_losses"]) for run in logged)
    assert len(table("cut/kills.csv")) == lost


def test_one_table_has_our_courses_against_his_with_their_average_and_worst_case(mcts, compared):
    found = compared("two.xml", "five.xml", "--opponent", "scripted, reactive", "--out", "out")
    advice = found["advice"]
    assert advice["chances"] == {"scripted": 0.5, "reactive": 0.5}
    assert (advice["expected"], advice["safest"]) == ("five.xml", "five.xml")
    assert (advice["mix"], advice["value_of_knowing"]) == ({"two.xml": 0, "five.xml": 1}, 0)
    for number, row in enumerate(advice["table"]):
        means = [against["courses"][number]["mean"] for against in found["against"].values()]
        assert row["average"]["mean"] == pytest.approx(np.mean(means))
        assert row["worst_case"]["mean"] == min(means)
    header = ["Our return", "scripted (50%)", "reactive (50%)", "Average", "Worst case"]
    assert html.parse("out/report.html").xpath("(//table)[1]//th/text()") == header
    shown = mcts("compare", "two.xml", "five.xml", "--episodes=20", "--workers=1").stdout
    assert [shown.count(words) for words in ("Worst case", "Own losses")] == [1, 1]


def test_the_tables_have_a_row_for_each_run_and_each_kill_and_names_stay_text(mcts, compared):
    name = "=<img src=x>\x1b.xml"
    battle(name, unit("&lt;b&gt;戦車", "Blue", 0, 5), RED)
    found = compared("two.xml", name, "--out", "out")
    assert "files" not in found
    runs, kills = table("out/runs.csv"), table("out/kills.csv")
    assert len(runs) == 200 * 2 * 2
    assert runs[-1]["course"] == r"'=<img src=x>\x1b.xml"
    assert sum(int(run["own_losses"]) for run in runs) == sum(
        k["victim_side"] == "Blue" for k in kills
    )
    assert sum(int(run["enemy_losses"]) for run in runs) == sum(
        k["victim_side"] == "Red" for k in kills
    )
    page = html.parse("out/report.html")
    assert page.xpath("//img | //b") == []
    assert page.xpath("//input[@type='range']")
    assert "have clearly parted by about" in page.getroot().text_content()


@pytest.mark.parametrize("policy", ["random", "auto"])
def test_the_kills_of_any_policy_add_up_to_its_losses(policy):
    play("two.xml", policy, opponent="uct", episodes=4, iterations=8, seed=1, out="out")
    lost = sum(int(run["own_losses"]) + int(run["enemy_losses"]) for run in table("out/runs.csv"))
    assert len(table("out/kills.csv")) == lost > 0


def test_a_server_gives_the_same_and_a_record_replays(mcts, compared):
    here = compared("two.xml", "five.xml", "--out", "here")
    with local_server("--workers=1", "--tasks=compare", "--max-streams=0") as server:
        words = "--server", server.address, "--record", "record.json", "--out", "there"
        assert compared("two.xml", "five.xml", *words) == here
    assert Path("there/kills.csv").read_bytes() == Path("here/kills.csv").read_bytes()
    assert mcts("replay", "record.json").exit_code == 0


def test_a_course_that_the_clock_cuts_short_is_named():
    late = unit("B", "Blue", -790, 9, speed=1, more='<Waypoint x="0" y="0"/>')
    found = compare_courses(["five.xml", battle("late.xml", late, RED)], episodes=20, seed=1)
    assert [note[:22] for note in found.cautions] == ["late.xml: Time ran out"]


def test_a_stopped_comparison_keeps_the_runs_that_all_courses_have():
    files, stop = ["two.xml", "five.xml"], lambda progress: progress.done > 300
    found = compare_courses(files, episodes=100_000, seed=1, watch=stop)
    count = found.json()["episodes"]
    assert 2 <= count < 300
    whole = compare_courses(files, episodes=count, seed=1)
    assert found.json()["against"] == whole.json()["against"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("two.xml", "two files or more"),
        ("two.xml " * 33, "limit of 32 courses"),
        ("orders.xml two.xml", "give their scenario before them"),
        ("two.xml orders.xml", "orders.xml"),
        ("two.xml missing.xml", "missing.xml: No such file"),
        ("two.xml five.xml --opponent reactiv", "Did you mean 'reactive'"),
        ("two.xml five.xml --assume nothing", "enemy to assume"),
        ("two.xml five.xml --orders atack", "Did you mean 'attack'"),
        pytest.param(
            "two.xml five.xml " + " ".join(f"--set=entity.{n}.x=0" for n in range(1001)),
            "limit of 1,000 parameters",
            id="parameters",
        ),
        ("two.xml five.xml --episodes 1e9", "episodes must be"),
        ("two.xml five.xml --set type.Tank.count=1", "unknown type"),
    ],
)
def test_bad_input_is_refused_with_its_cause(mcts, words, message):
    Path("orders.xml").write_text('<Orders><Order unit="Nobody"/></Orders>')
    result = mcts("compare", *words.split())
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("runs", [50, 200, 333, 1000])
def test_losses_do_not_part_by_a_run_or_two(runs):
    def course(extra):
        kill = {"victim_side": "Blue", "time": 60.0}
        kills = [
            [kill] * (run % 3) + [kill | {"time": 90.0}] * (run < extra) for run in range(runs)
        ]
        return Course("c", None, Sample(np.zeros(runs), np.ones(runs), {}, kills=kills))

    for extra, time in (1, None), (2, None), (runs, pytest.approx(90)):
        assert parting(course(extra), course(0), "Blue").time == time
        assert parting(course(0), course(extra), "Blue").time == time


def test_a_study_gives_orders_to_the_scenario_before_them_as_compare_does():
    Path("quiet.xml").write_text('<Orders><Order unit="B1" kind="hold_fire"/></Orders>')
    Path("last.xml").write_text('<Orders><Order unit="B5" kind="hold_fire"/></Orders>')
    names = ["two.xml", "quiet.xml", "five.xml", "last.xml"]
    Path("study.toml").write_text(
        'scenario = "two.xml"\npolicies = ["scripted"]\nopponent = "scripted"\nepisodes = 30\n'
        f"precision = 0\nvary.course = {names}"
    )
    studied = [row.cells[0].value.mean for row in run_study("study.toml", "out").rows]
    compared = compare_courses(names, opponent="scripted", episodes=30, seed=1).courses
    assert studied == pytest.approx([course.value.mean for course in compared])
