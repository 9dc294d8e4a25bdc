import json
from dataclasses import replace
from random import Random

import pytest

from mcts_server.analysis.reports.battles import replayed
from mcts_server.analysis.reports.page import Page
from mcts_server.engagement import Engagement
from mcts_server.scenario import Entity, Order, Scenario, Side, Waypoint
from tests.analysis.reports.test_playback import NASTY, OVERLAPS, count, run_of, view

pytestmark = pytest.mark.xdist_group("chromium")

POST, COMMANDER = NASTY[0], "Blue's commander"
LORRY = """(() => {
  const map = document.querySelector(".map");
  const dots = (side) => [...map.querySelectorAll(`circle[fill="${LINES[side]}"]`)];
  const [post, rear] = dots(0).map((dot) => dot.cx.baseVal.value).sort((a, b) => b - a);
  const label = [...map.querySelectorAll("text")].find((t) => t.textContent.startsWith("Lorry"));
  const frame = map.querySelector(".enemy path")?.getAttribute("stroke-dasharray");
  const east = dots(1).map((dot) => (1000 * (dot.cx.baseVal.value - post)) / (post - rear));
  return label ? [Math.round(east[0]), label.textContent, frame !== "none"] : null;
})()"""


def played(scenario):
    battle = Engagement(scenario, "Blue", opponent="scripted")
    return replayed("A run", battle, battle.initial_state(Random(1)), [])


def passing_lorry(delay, *others):
    """It drives west at 5 m/s. A post at x = 0 sees it from x = 400 at 100 s to -400 at 260 s."""
    entities = [
        Entity("B1", "Blue", 0, 300, group=POST, sensor_range=500),
        Entity("B2", "Blue", -1000, 300, group="Rear", sensor_range=0),
        Entity("Lorry", "Red", 900, 0, speed=5, sensor_range=0, route=[Waypoint(-2000, 0)]),
    ]
    sides = [Side("Blue", report_delay=delay), Side("Red")]
    plan = [Order("B2", kind="hold", at=390, name="Rest")]  # a playback ends at the last event
    return played(Scenario([*entities, *others], sides, stop_time=400, plan=plan))


def show(tab, folder, runs):
    page = Page("A battle", "A finding")
    page.playback(runs, "A caption")
    page.save(folder / "page.html")
    tab.open(folder / "page.html")


def look(tab, whose, time):
    view(tab, whose)
    tab.run(f"(s => {{ s.value = {time}; s.oninput(); }})(document.querySelector('[type=range]'))")


def menu(tab):
    return tab.run("[...document.querySelectorAll('option')].map((option) => option.text)")


def test_each_sees_a_contact_where_and_when_he_last_knew_of_him(tab, tmp_path):
    show(tab, tmp_path, [passing_lorry(40)])
    assert menu(tab) == ["Truth", COMMANDER, POST, "Rear", "Red's picture"]
    for whose, time, expected in [
        ("Truth", 50, [650, "Lorry", True]),
        (POST, 50, None),
        (POST, 120, [300, "Lorry", False]),
        (COMMANDER, 120, None),
        (COMMANDER, 200, [100, "Lorry, 40 s old", True]),
        ("Rear", 200, [100, "Lorry, 40 s old", True]),
        ("Truth", 200, [-100, "Lorry", False]),
        (POST, 280, [-400, "Lorry, 20 s old", True]),
        (COMMANDER, 280, [-300, "Lorry, 40 s old", True]),
        (COMMANDER, 350, [-400, "Lorry, 90 s old", True]),
        (POST, 350, [-400, "Lorry, 90 s old", True]),
    ]:
        look(tab, whose, time)
        assert tab.run(LORRY) == expected, (whose, time)
        assert count(tab, ".viewer") == (whose in (POST, "Rear"))
        assert tab.run(OVERLAPS) == 0
    assert tab.run("document.querySelectorAll('b, img').length") == 0
    assert tab.faults == []


def test_a_side_with_one_picture_has_no_groups_to_choose(tab, tmp_path):
    show(tab, tmp_path, [passing_lorry(0)])
    assert menu(tab) == ["Truth", "Blue's picture", "Red's picture"]
    look(tab, "Blue's picture", 200)
    assert (tab.run(LORRY), count(tab, ".viewer")) == ([-100, "Lorry", False], 0)


def test_a_run_that_lacks_the_chosen_group_shows_its_commander(tab, tmp_path):
    drone = Entity("B3", "Blue", -500, 300, group="Drone", sensor_range=0)
    show(tab, tmp_path, [passing_lorry(40, drone), passing_lorry(40)])
    words = "[...document.querySelectorAll('.map text')].map((t) => t.textContent)"
    for whose, beside in ("Drone", COMMANDER), ("Rear", "Rear"):
        look(tab, whose, 200)
        known = [text for text in tab.run(words) if text.startswith("As known")]
        assert known == [f"As known to {whose}", f"As known to {beside}"]


def test_the_pictures_of_a_large_battle_leave_its_page_small():
    sides = [Side("Blue", report_delay=30), Side("Red")]
    shown = played(replace(run_of(200).scenario, sides=sides)).json()
    assert len(shown["views"]) > 20
    assert len(json.dumps(shown)) < 450_000
