"""An outcome that has not happened yet is not called impossible."""

import csv
import json
import math
import random
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from mcts_server import Replay, SimulatorError, Turn
from mcts_server.analysis import compare, compare_courses, explain, play, run_study
from mcts_server.cli.main import main
from mcts_server.registry import registry

ONE_SHOT = """<DAFSScenario stopTime="60">
  <PlatformType name="soldier"/><SensorType name="eye" maxRange="900"/>
  <MunitionType munition="dart" maxRange="900" period="4" load="1"/>
  <LinearKillProbability munitionType="dart" platformType="soldier" minRangePK="{0}" maxRangePK="{0}"/>
  <Mover name="b" type="soldier" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="0">
    <Sensor type="eye"/><Munition type="dart"/>
  </Mover>
  <Mover name="r" type="soldier" affiliation="Red" xLoc="500" yLoc="0" maxSpeed="0"/>
</DAFSScenario>"""  # noqa: E501

MODEL = '''
from mcts_server import hookimpl

class Gamble:
    """A sure 0.8, or else 1 with a `risk` of losing 100."""

    policies = {"sure": lambda state, rng: "sure", "gamble": lambda state, rng: "gamble"}

    def __init__(self, risk: float = 0.0):
        self.risk = risk

    def initial_state(self, rng):
        return 0

    def actions(self, state):
        return () if state else ("sure", "gamble")

    def default_action(self, state, rng):
        return "sure"

    def step(self, state, action, rng):
        if action == "sure":
            return 1, 0.8
        return 1, -100.0 if self.risk and rng.random() < self.risk else 1.0

@hookimpl
def mcts_simulators():
    return {"gamble": Gamble}
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gamble.py").write_text(MODEL)
    registry().load_file(Path("gamble.py"))


def gamble(risk):
    return registry().get("simulator", "gamble")(risk)


def one_shot(chance):
    Path(name := f"shot-{chance}.xml").write_text(ONE_SHOT.format(chance))
    return name


def study(text):
    Path("study.toml").write_text(text)
    results = run_study("study.toml", "out")
    return results, list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))


@pytest.mark.parametrize("chance", [0.001, 0.005, 0.02])
def test_a_battles_interval_covers_a_rare_kill(chance):
    found = [play(one_shot(chance), "scripted", episodes=50, seed=seed) for seed in range(60)]
    assert np.mean([each.low <= 0.5 + chance / 2 <= each.high for each in found]) >= 0.93
    assert all(0 < each.margin < 0.1 for each in found)


def test_two_courses_that_have_not_yet_differed_may_still():
    found = compare_courses([one_shot(1e-6), one_shot(1e-3)], episodes=50, seed=1)
    gain = found.courses[1].gain(found.courses[0])
    assert gain.mean == 0
    assert gain.low < 0.0005 < gain.high


def test_equal_returns_have_an_interval_only_if_something_bounds_them():
    risky, certain = (play(gamble(risk), "gamble", seed=1) for risk in (1e-9, 0))
    assert (risky.low, risky.mean, risky.high) == (-math.inf, 1, math.inf)
    assert "no interval" in risky.notes[0]
    assert (certain.low, certain.high, certain.notes) == (1, 1, [])
    bounded = gamble(1e-9)
    bounded.return_range = -100, 1
    found = play(bounded, "gamble", seed=1)
    assert (found.low, found.high) == pytest.approx((1 - 101 * (1 - 0.025**0.01), 1))


@pytest.mark.parametrize(("risk", "clear"), [(1e-9, False), (0, True)])
def test_a_gamble_that_has_always_paid_is_no_clear_gain(risk, clear):
    compared = compare(gamble(risk), episodes=20, iterations=20, seed=1)
    assert (compared.gain.mean, compared.gain.clear) == (pytest.approx(0.2), clear)
    explained = explain(gamble(risk), iterations=20, seed=1)
    assert explained.is_clear == clear
    for report in compared, explained:
        assert "inf" not in report.finding
        assert report.finding.split(":")[0] in report.html()


def test_a_study_plays_on_until_it_has_seen_what_chance_can_do():
    text = 'simulator = "gamble"\npolicies = ["sure", "gamble"]\n[vary]\nrisk = [0.0, 1e-9, 0.02]'
    results, rows = study(text)
    assert [(row["policy"], row["best"]) for row in rows if row["best"]] == [
        ("gamble", "clearly"),
        ("gamble", "perhaps"),
        ("sure", "clearly"),
    ]
    assert [row.cells[1].value.count for row in results.rows[:2]] == [50, 1000]
    assert "from 50 to 1,000 episodes" in Path("out/report.html").read_text()


def test_a_study_of_one_policy_covers_a_rare_kill_and_names_no_winner():
    text = f'scenario = "{one_shot(0.01)}"\npolicies = ["scripted"]\n[vary]\n'
    results, rows = study(text + "weapon.dart.kill_scale = [0.1, 1]")
    for row, truth in zip(results.rows, (0.5005, 0.505), strict=True):
        assert row.cells[0].value.low < truth < row.cells[0].value.high
    assert [row["best"] for row in rows] == ["", ""]


def test_a_study_says_how_many_episodes_it_played():
    results, _ = study('simulator = "gamble"\npolicies = ["sure"]\n[vary]\nrisk = [0.0, 0.5]')
    assert results.episodes == 100
    assert "played 50 episodes at each point" in Path("out/report.html").read_text()


def test_a_battles_measures_allow_for_all_that_could_be_lost():
    name = one_shot(1e-9)
    Path(name).write_text(Path(name).read_text().replace('name="r"', 'name="r" strength="40"'))
    found = play(name, "scripted", episodes=100, seed=1).measures
    for measure in "enemy_losses", "enemy_losses.soldier", "own_kills.soldier>soldier":
        assert (found[measure].mean, found[measure].high) == (0, pytest.approx(40 * 0.0362, 0.01))


class LentGamble:
    return_range, measure_ranges = (-100, 1), {"lost": (0, 101)}

    def reset(self, seed):
        return Turn(["gamble"], default="gamble")

    def step(self, action):
        return Turn([], 1.0, measures={"lost": 0})

    def reseed(self, seed):
        pass


def test_a_lent_simulator_states_its_ranges_too():
    found = play(Replay(LentGamble(), 1), "scripted", seed=1)
    assert (found.low, found.measures["lost"].high) == pytest.approx((-2.658, 3.658), abs=0.001)


@pytest.mark.parametrize("ends", [(1, 0), (0, math.inf), 5, ("a", "b")])
def test_a_range_must_be_one(ends):
    model = gamble(0.1)
    model.measure_ranges = {"lost": ends}
    with pytest.raises(SimulatorError, match="the range of lost"):
        play(model, "gamble", seed=1)


@pytest.mark.parametrize("generator", [random, np.random.default_rng(0)], ids=["global", "own"])
def test_chance_from_another_generator_is_still_chance(generator):
    model = gamble(0)
    model.generator = generator
    model.step = lambda state, action, rng: (1, float(model.generator.random() > 1e-12))
    assert play(model, "gamble", seed=1).low == -math.inf


def test_a_unit_that_no_fire_can_reach_widens_no_interval():
    def margins(rear):
        text = ONE_SHOT.format(1).replace("</DAFSScenario>", f"{rear}</DAFSScenario>")
        Path("rear.xml").write_text(text)
        found = play("rear.xml", "scripted", episodes=100, seed=1)
        return found.measures["enemy_losses"].margin, found.measures["enemy_losses.soldier"].margin

    rear = '<Mover name="q" type="soldier" affiliation="Red" strength="1000" xLoc="{}" yLoc="0" '
    far, near = (margins(rear.format(x) + 'maxSpeed="10"/>') for x in (1600, 1400))
    assert far == margins("") < (0.02, 0.02)
    assert min(near) > 10  # it could have come within range


def test_a_study_with_no_intervals_says_so_and_is_still_json():
    text = 'simulator = "gamble"\npolicies = ["sure", "gamble"]\nepisodes = 5\n[vary]\n'
    results, rows = study(text + "risk = [1e-9, 1.0]")
    assert [(row["gain_low"], row["gain_high"]) for row in rows] == [("", "")] * 4
    assert json.loads(json.dumps(results.json(), allow_nan=False))["results"][1]["gain_low"] is None


NOISY = '''
from mcts_server import hookimpl

class Noisy:
    """About 0.5, or else about 1 with one chance in a million of losing 1,000."""

    policies = {"sure": lambda state, rng: "sure", "gamble": lambda state, rng: "gamble"}

    def __init__(self, ranged: bool = False):
        self.return_range = (-1001, 2) if ranged else None

    def initial_state(self, rng):
        return 0

    def actions(self, state):
        return () if state else ("sure", "gamble")

    def default_action(self, state, rng):
        return "sure"

    def features(self, state):
        return [state]

    def step(self, state, action, rng):
        gamble = -1000 if rng.random() < 1e-6 else 1
        return 1, (0.5 if action == "sure" else gamble) + rng.uniform(-0.1, 0.1)

@hookimpl
def mcts_simulators():
    return {"noisy": Noisy}
'''
NOISY_STUDY = 'simulator = "noisy"\npolicies = ["sure", "gamble"]\n'
ASSUMPTION = "assume that no outcome lies far beyond"


@pytest.fixture
def noisy(folder):
    Path("noisy.py").write_text(NOISY)
    registry().load_file(Path("noisy.py"))
    return registry().get("simulator", "noisy")


@pytest.mark.parametrize("ranged", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "run noisy --policy gamble --seed 1 --workers 1 --set ranged={}",
        "explain noisy --iterations 20 --seed 1 --set ranged={} --out out",
        "study study.toml --workers 1 --out out",
        "train noisy --episodes 20 --seed 1 --set ranged={} --out model.json --report out/report.html",  # noqa: E501
    ],
    ids=lambda command: command.split()[0],
)
def test_every_command_says_what_it_assumes_for_want_of_a_range(noisy, command, ranged):
    Path("study.toml").write_text(f"{NOISY_STUDY}[set]\nranged = {json.dumps(ranged)}")
    Path("out").mkdir()
    words = command.format(json.dumps(ranged)).split()
    printed, as_json = (
        CliRunner().invoke(main, words + more, catch_exceptions=False).stdout
        for more in ([], ["--json"])
    )
    texts = [" ".join(printed.split()), " ".join(json.loads(as_json)["notes"])]
    texts += [Path("out/report.html").read_text()] if "--out" in words else []
    assert [text.count(ASSUMPTION) for text in texts] == [not ranged] * len(texts)


def test_a_clear_gain_with_no_range_says_how_likely_a_missed_outcome_may_be(noisy):
    found = compare(noisy(), episodes=50, iterations=20, seed=1)
    (note,) = found.notes
    assert found.gain.clear
    assert "In 50 runs, one with a chance of up to 7.1%" in note
    assert ASSUMPTION in found.html()


@pytest.mark.parametrize(("more", "episodes"), [("", 1000), ("precision = 0.1", 50)])
def test_a_study_with_no_range_stops_early_only_if_told_a_precision(noisy, more, episodes):
    results, _ = study(NOISY_STUDY + more)
    assert [cell.value.count for cell in results.rows[0].cells] == [episodes] * 2
    assert f"In {episodes:,} runs" in results.notes[0]
