import base64
import io
import json
import re
from collections import Counter
from functools import cache
from random import Random

import numpy as np
import pytest
from lxml import etree
from matplotlib.image import imread

from mcts_server.analysis.reports.battles import replayed
from mcts_server.analysis.reports.page import Page
from mcts_server.analysis.reports.symbols import icon
from mcts_server.analysis.reports.words import clock
from mcts_server.engagement import Engagement
from mcts_server.scenario import ANY, Box, Entity, GroundArea, Scenario, Terrain, Waypoint, Weapon

pytestmark = pytest.mark.xdist_group("chromium")

NASTY = "</script><b>x", '"><img src=//x>戦車\x1b'
OVERLAPS = """[...document.querySelectorAll(".map")].flatMap((map) => {
  const printed = [...map.querySelectorAll("text, .own, .enemy")];
  const boxes = printed.map((element) => element.getBoundingClientRect());
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  return boxes.filter((a, n) => boxes.slice(n + 1).some((b) => meet(a, b)));
}).length"""
SAVED = """new Promise((done) => {
  URL.createObjectURL = (blob) => {
    const reader = Object.assign(new FileReader(), { onload: () => done(reader.result) });
    reader.readAsDataURL(blob);
    return "#";
  };
  HTMLAnchorElement.prototype.click = () => {};
  document.querySelector("[data-save=%s]").click();
})"""


@cache
def run_of(size):
    """Blue drives at Red from out of sight, over a low hill."""
    rng, gun = Random(size), Weapon("gun", 800, 10, {ANY: 0.1})
    entities = []
    for side, x in ("Blue", 0), ("Red", 2000):
        for n in range(size):
            name = NASTY[side == "Red"] if n == 0 else f"{side} {n}"
            place = x + rng.uniform(-100, 100), rng.uniform(-300, 300)
            own = (
                {"route": [Waypoint(2000, 0)]}
                if side == "Blue"
                else {"box": Box(1900, -300, 2100, 300)}
            )
            traits = {"speed": 5, "sensor_range": 1000, "weapons": [gun], "type": "tank"}
            group = f"{NASTY[0]} {n // 4}" if size > 4 else None
            entities.append(
                Entity(f"{side}{n}", side, *place, name=name, group=group, **traits, **own)
            )
    heights = np.add.outer(np.zeros(40), np.linspace(0, 20, 60))
    wood = GroundArea(NASTY[0], [(500, 400), (900, 400), (700, 700)], concealment=0.5)
    ground = {"terrain": Terrain(heights, -2000, -2000, 100), "areas": [wood]}
    battle = Engagement(Scenario(entities, stop_time=600, **ground), "Blue", opponent="scripted")
    return replayed(NASTY[0], battle, battle.initial_state(Random(1)), [])


def show(tab, folder, size):
    page = Page("A battle", "A finding")
    page.playback([run_of(size)] * 2, "A caption")
    page.save(folder / "page.html")
    tab.open(folder / "page.html")
    return run_of(size).recording


def count(tab, selector):
    return tab.run(f"document.querySelector('.map').querySelectorAll('{selector}').length")


def slider(tab):
    return float(tab.run("document.querySelector('[type=range]').value"))


def view(tab, whose):
    choose = f"s => {{ s.value = {json.dumps(whose)}; s.onchange(); }}"
    tab.run(f"({choose})(document.querySelector('select'))")


@pytest.mark.parametrize("size", [4, 20, 200])
def test_the_slider_shows_the_losses_so_far_and_nothing_overprints(tab, tmp_path, size):
    recording, left = show(tab, tmp_path, size), []
    for across in 0.001, 0.5, 0.7, 0.85, 0.999:
        tab.click("[type=range]", across)
        lost = [kill["victim_side"] for kill in recording["kills"] if kill["time"] <= slider(tab)]
        words = tab.run("[...document.querySelectorAll('svg text')].map((t) => t.textContent)")
        for side in "Blue", "Red":
            assert f"{side} {size - lost.count(side)}/{size}" in words
        assert count(tab, "text") >= 4
        assert tab.run(OVERLAPS) == 0
        left.append(len(lost))
    assert left[0] == 0 < left[-1] == len(recording["kills"])
    assert tab.faults == []


@pytest.mark.parametrize("size", [4, 30])
def test_the_list_gives_every_kill_at_its_own_time(size):
    run, listed = run_of(size), Counter()
    for event in run.events():
        if event.kind in ("kill", "loss"):
            lost = re.search(r"(\d+) lost$", event.text)
            listed[clock(event.time)] += int(lost[1]) if lost else 1
    assert listed == Counter(clock(kill["time"]) for kill in run.recording["kills"])


def test_a_side_sees_only_what_it_has_detected(tab, tmp_path):
    show(tab, tmp_path, 4)
    tab.click("[type=range]", 0.001)
    for whose, expected in ("Truth", [4, 4]), ("Blue's picture", [4, 0]), ("Red's picture", [0, 4]):
        view(tab, whose)
        assert [count(tab, ".own"), count(tab, ".enemy")] == expected
    view(tab, "Blue's picture")
    tab.click(".events .kill, .events .loss")
    assert slider(tab) == pytest.approx(min(time for time, _, _ in run_of(4).kills), abs=25)
    assert count(tab, ".enemy") > 0
    assert count(tab, ".shot") > 0


def test_play_moves_the_clock(tab, tmp_path):
    show(tab, tmp_path, 4)
    tab.click("[type=range]", 0.001)
    tab.click(".play")
    tab.run("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
    assert slider(tab) > 0


def test_dragging_one_map_moves_both_and_fit_puts_them_back(tab, tmp_path):
    show(tab, tmp_path, 4)
    places = "[...document.querySelectorAll('.map image')].map((e) => e.getBoundingClientRect().x)"
    before = np.array(tab.run(places))
    for kind, x in ("mousePressed", 200), ("mouseMoved", 260), ("mouseReleased", 260):
        tab.ask("Input.dispatchMouseEvent", type=kind, x=x, y=300, button="left", buttons=1)
    assert tab.run(places) == pytest.approx(before + 60, abs=1)
    tab.click(".fit")
    assert tab.run(places) == pytest.approx(before)


def test_names_stay_text_on_the_map_and_in_a_saved_figure(tab, tmp_path):
    show(tab, tmp_path, 4)
    assert tab.run("document.querySelectorAll('b, img').length") == 0
    svg, png = (base64.b64decode(tab.run(SAVED % kind).split(",")[1]) for kind in ("svg", "png"))
    words = "".join(etree.fromstring(svg).itertext())
    assert NASTY[0] in words
    assert NASTY[1].replace("\x1b", "\\x1b") in words
    picture = imread(io.BytesIO(png))
    assert picture.shape[1] == 2400
    assert (abs(picture[..., :3] - (0.5, 0.878, 1)).max(axis=2) < 0.01).any()  # a friend's frame
    assert tab.faults == []


@pytest.mark.parametrize(
    ("symbol", "type_name", "expected"),
    [
        ("SFGPUCIZ-------", "", "mechanised"),
        ("SHGPUCAA-------", "tank", "anti-armour"),
        ("10061000001205000000", "", "armour"),
        ("", "Anti-tank team", "anti-armour"),
        ("", "fuel tanker", "other"),
    ],
)
def test_an_icon_follows_the_symbol_code_or_else_the_type(symbol, type_name, expected):
    assert icon(symbol, type_name) == expected
