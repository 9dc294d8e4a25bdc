import csv
import json
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from lxml import html

from mcts_adapters.jdafs import dump
from mcts_server import Document, load_simulator
from mcts_server.analysis import explain
from mcts_server.analysis.explain.battles import recorded_action
from mcts_server.analysis.explain.wording import BattleWording
from mcts_server.engagement import Directive, Engagement
from mcts_server.scenario import Entity, Order, Scenario, Side, Waypoint, Weapon, read_scenario
from mcts_server.simulators.environment import environment

QUICK = {"iterations": 100, "replications": 40, "seed": 1}
QUICKLY = ("--iterations", 50, "--replications", 20, "--courses", 0, "--most", 1, "--json")


def scout(tanks=3, name="Scout"):
    """Tanks that a scout cannot harm drive at it. It can outrun them."""
    gun = Weapon("gun", 1000, 10, {"jeep": 0.5})
    tank = {"speed": 5, "sensor_range": 5000, "weapons": [gun], "route": [Waypoint(0, 0)]}
    entities = [Entity(name, "Blue", 0, 0, "jeep", speed=15, sensor_range=5000)]
    entities += [Entity(f"Tank {n}", "Red", 50 * n, 1200, "tank", **tank) for n in range(tanks)]
    return Scenario(entities, stop_time=120)


def playbacks(page):
    return [json.loads(text) for text in html.fromstring(page).xpath("//figure/script/text()")]


def test_the_finding_names_the_order_and_what_it_saves():
    found = explain(
        Engagement(scout(), "Blue", assume="scripted", orders="hold,withdraw"),
        "scripted",
        then="scripted",
        **QUICK,
    )
    assert found.finding.startswith("At the start, order Scout to withdraw rather than")
    assert found.finding.endswith("That means 1.0 fewer own losses.")
    assert "The run took the worse option" in found.verdict
    both_ways, whole = playbacks(found.html())
    assert [len(run["kills"]) for run in (*both_ways["runs"], *whole["runs"])] == [0, 1, 1]


@pytest.mark.parametrize(
    ("then", "words"), [("scripted", "No later orders"), ("greedy", "greedy gives later ones")]
)
def test_the_page_opens_with_who_gives_later_orders(then, words):
    found = explain(Engagement(scout(1), "Blue"), "scripted", then=then, courses=0, most=1, **QUICK)
    (opening,) = html.fromstring(found.html()).xpath("//p[contains(., 'Figures are what')]")
    assert words in opening.text_content()


def test_a_record_with_a_refined_pace_and_a_delay_keeps_both():
    scenario = replace(scout(), sides=[Side("Blue", order_delay=30), Side("Red")])
    result = {
        "directives": [Directive("Scout", "withdraw", pace=1 / 16)._asdict()],
        "orders": [Order("Scout", kind="withdraw", at=30, speed=15 / 16).json()],
    }
    battle, action = recorded_action(environment(Engagement(scenario, "Blue")), result)
    words = BattleWording(environment(battle)).whole(battle.initial_state(Random(0)), action)
    assert words == "Scout withdraws at up to 0.94 m/s"


def test_no_course_is_disastrous_in_a_defence_that_is_won():
    gun, rifle = Weapon("gun", 1500, 5, {"infantry": 0.5}), Weapon("rifle", 300, 10, {"tank": 0.01})
    own = {"value": 10, "speed": 5, "sensor_range": 3000, "weapons": [gun]}
    enemy = {"speed": 1.5, "sensor_range": 3000, "weapons": [rifle], "route": [Waypoint(0, 0)]}
    entities = [Entity(f"B{n}", "Blue", 50 * n, 0, "tank", **own) for n in range(3)]
    entities += [Entity(f"R{n}", "Red", 50 * n, 1400, "infantry", **enemy) for n in range(6)]
    found = explain(Engagement(Scenario(entities, stop_time=600)), **QUICK)
    assert found.finding.startswith("No decision clearly mattered")
    grades = {c.name: found.courses.grade(c.value.mean) for c in found.courses.courses}
    assert grades["The policy scripted"] == "good"
    assert found.courses.shares["disastrous"].mean == 0


def test_a_record_is_explained_from_the_orders_that_it_holds(mcts, tmp_path):
    record = tmp_path / "record.json"
    words = ["examples/scenarios/outpost.xml", "--iterations", 500, "--seed", 1, "--json"]
    directives = json.loads(mcts("decide", *words, "--record", record).stdout)["directives"]
    assert any(directive["kind"] != "carry_on" for directive in directives)
    for policy in "auto", "scripted":
        found = explain(record, policy, iterations=5, replications=10, courses=0, most=1)
        assert [directive._asdict() for directive in found.decisions[0].taken.action] == directives


def test_so_is_a_record_of_the_first_release(mcts):
    found = json.loads(mcts("explain", "tests/released/records/decide.json", *QUICKLY).stdout)
    taken = "Guard1 attacks Scout with Rifle; Guard2 attacks Scout with Mortar"
    assert found["decisions"][0]["action"] == taken


def test_a_scenario_is_explained_in_its_entities_names():
    file = Path("examples/formats/msdl.xml")
    entities = read_scenario(Document(file.name, file.read_bytes())).entities
    found = explain(file, courses=0, most=1, **QUICK)
    words = " ".join(option.words for option in found.decisions[0].options)
    assert any(entity.name in words for entity in entities)
    assert not any(entity.id in words for entity in entities)


def test_a_folder_gets_the_runs_and_kills_behind_the_finding(mcts, tmp_path):
    (tmp_path / "scout.xml").write_bytes(dump(scout(name="=Scout")))
    words = ["--policy", "scripted", "--then", "scripted", "--out", tmp_path / "out", *QUICKLY]
    words += ["--assume", "scripted"]
    for _ in range(2):  # it may replace what it wrote itself
        found = json.loads(
            mcts("explain", tmp_path / "scout.xml", "--side", "Blue", *words).stdout
        )["contrast"]
    runs, kills = (
        list(csv.DictReader((tmp_path / "out" / name).read_text("utf-8-sig").splitlines()))
        for name in ("runs.csv", "kills.csv")
    )
    for option in "better", "worse":
        rows = [row for row in runs if row["option"] == option]
        assert np.mean([float(row["return"]) for row in rows]) == pytest.approx(
            found[option]["mean"]
        )
        lost = sum(int(row["own_losses"]) for row in rows)
        assert [kill["victim"] for kill in kills if kill["option"] == option] == ["'=Scout"] * lost
    assert len(kills) >= 19


def test_the_opponent_fights_the_run_and_the_assumed_enemy_values_the_options(mcts, tmp_path):
    """An enemy who stays put is harmless, and one who reacts drives up and fires."""
    entities = [replace(entity, route=()) for entity in scout().entities]
    gun = Weapon("missile", 1500, 10, {"tank": 0.001})
    entities[0] = replace(entities[0], speed=0, weapons=[gun])
    (tmp_path / "a.xml").write_bytes(dump(Scenario(entities, stop_time=300)))
    for opponent, assume in ("scripted", "reactive"), ("reactive", "scripted"):
        words = ["--opponent", opponent, "--assume", assume, "--orders", "attack,hold", "--seed", 1]
        found = json.loads(mcts("explain", tmp_path / "a.xml", *words, *QUICKLY).stdout)
        losses = found["decisions"][0]["options"][0]["measures"]["own_losses"]["mean"]
        assert losses == (assume == "reactive")
        assert (found["return"] < 0.1) == (opponent == "reactive")


def test_an_enemy_who_searches_is_played_back():
    found = explain(Engagement(scout(1), "Blue"), opponent="auto", courses=0, most=1, **QUICK)
    assert any("really does: auto" in note for note in found.notes)
    assert playbacks(found.html())[-1]["end"] > 0


def test_an_order_to_all_but_some_is_said_to_those_who_get_it():
    battle = load_simulator("company").against()
    state = battle.initial_state(Random(1))
    kinds = {
        "Blue": "withdraw",
        "1 Platoon": "assault",
        "2 Platoon": "assault",
        "3 Platoon": "hold",
    }
    action = tuple(Directive(p.name, kinds.get(p.name, "carry_on")) for p in battle.asked(state))
    plain = BattleWording(environment(battle)).plain(state, action)
    assert "Tank Troop withdraws" in battle.describe(plain)
    assert "Blue" not in battle.describe(plain)
    mobile = [order for order in battle.orders_of(state, action) if "Mortar" not in order.unit]
    assert battle.orders_of(state, plain) == mobile
