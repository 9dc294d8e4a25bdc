"""Suppression and smoke, and rules from plugins."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mcts_server import Document, Error, hookimpl
from mcts_server.engagement import Engagement, Rule, new_leg
from mcts_server.engagement.battle.state import HELD
from mcts_server.registry import registry
from mcts_server.scenario import Order, Scenario, Smoke, Waypoint, Weapon, read_scenario
from mcts_server.scenario.ground import Terrain
from tests.engagement.fights import ending, gun, model, played, start, unit, where

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
HARMLESS = 1e-12


def rounds_fired(sim, side="own"):
    return sim.measures(ending(sim))[f"{side}_rounds"]


@pytest.mark.parametrize(("seconds", "slowing"), [(0, 0.5), (20, 0.5), (20, 0.75), (7, 0.5)])
def test_suppression_slows_fire_and_movement_for_its_time(seconds, slowing):
    one_burst = unit("R", 50, 0, gun(HARMLESS, rounds=1, suppression=seconds))
    walker = unit("B", 0, 0, gun(0.01, 900), speed=2, route=[Waypoint(-900, 0)])
    rules = {"suppression": {"slowing": slowing}}
    sim = model(walker, replace(one_burst, strength=99), stop=99.9, ground={"rules": rules})
    lost = seconds * slowing
    assert where(sim, ending(sim), "B").real == pytest.approx(-2 * (99.9 - lost))
    assert rounds_fired(sim) == int(99.9 - lost) + 1


def test_it_spares_what_it_cannot_harm_and_what_is_spread_far_wider():
    firer = unit("R", 50, 0, Weapon("gun", 99, 1, {"man": HARMLESS}, rounds=1, suppression=100))
    north = {"speed": 1, "route": [Waypoint(0, 900)]}
    blue = [
        unit("B1", 0, type="man", **north),
        unit("B2", 0, type="tank", **north),
        unit("B3", -1, type="man", radius=500, **north),
    ]
    sim = model(*blue, firer)
    assert [round(where(sim, ending(sim), e.id).imag) for e in blue] == [50, 100, 100]


def test_a_weapon_that_can_kill_nothing_never_fires_and_a_note_says_so():
    noise, rifle = gun(0, 900, name="noise", suppression=100), gun(1, name="rifle")
    assert noise.against("man") is None
    for order in Order("B", "R"), Order("B", kind="stand_off"):
        sim = model(unit("B", 0, 0, noise, rifle, speed=9), unit("R", 500), plan=[order])
        assert rounds_fired(sim) == len(sim.kills(start(sim))) == 1
        assert "Can kill nobody here, so it never fires, even to suppress: noise." in sim.notes


def test_it_reaches_enemies_near_the_shot_and_no_friend():
    firer = unit("R1", 50, 0, gun(HARMLESS, rounds=1, suppression=100))
    north = {"speed": 1, "route": [Waypoint(0, 900)]}
    walkers = [unit(name, 0, y, **north) for name, y in [("B1", 0), ("B2", 24), ("B3", 26)]]
    sim = model(*walkers, firer, unit("R2", 0, 5, **north))
    walked = {e.id: where(sim, ending(sim), e.id).imag - e.y for e in sim.entities if e.speed}
    assert walked == pytest.approx({"B1": 50, "B2": 50, "B3": 100, "R2": 100})


@pytest.mark.parametrize(
    ("smoke", "time"), [(Smoke(50, 0, 10, 0, 30), 30), (Smoke(50, 11, 10, 0, 30), 0)]
)
def test_smoke_blocks_the_lines_through_it_while_it_lasts(smoke, time):
    entities = unit("B", 0, 0, gun(1.0)), unit("R", 100, detected=None)
    sim = model(*entities, ground={"smoke": [smoke]})
    assert [kill["time"] for kill in sim.kills(start(sim))] == [time]


@pytest.mark.parametrize(("altitude", "seen"), [(0, False), (25, False), (35, True)])
def test_smoke_is_as_high_as_its_radius(altitude, seen):
    drone, enemy = unit("B", 0, 0, gun(1, 2000), altitude=altitude), unit("R", 1500, detected=None)
    sim = model(drone, enemy, ground={"smoke": [Smoke(0, 0, 30, 0, 999)]})
    assert bool(sim.picture.contacts) == bool(rounds_fired(sim)) == seen


@pytest.mark.parametrize(("middle", "altitude", "seen"), [(-300, 0, True), (300, 350, False)])
def test_smoke_stands_on_the_ground(middle, altitude, seen):
    ends = unit("B", 0, altitude=altitude), unit("R", 2000, altitude=altitude, detected=None)
    terrain = Terrain(np.array([[500, 500 + middle, 500]] * 2), 0, 0, 1000)
    sim = model(*ends, ground={"smoke": [Smoke(1000, 0, 200, 0, 999)], "terrain": terrain})
    assert bool(sim.picture.contacts) == seen
    assert (ending(sim).contacts["status"][0, 1] == HELD) == seen


def test_smoke_that_comes_later_stops_direct_fire_for_its_time():
    entities = unit("B", 0, 0, gun(0.01)), unit("R", 100, strength=99)
    assert (
        rounds_fired(model(*entities, stop=59.5, ground={"smoke": [Smoke(50, 0, 9, 20, 30)]})) == 30
    )


def test_when_smoke_lifts_all_sensors_look_before_anybody_aims():
    far, near = unit("R1", 800), unit("R2", 300, detected=None)
    sim = model(
        unit("B", 0, 0, gun(1.0, 900)), far, near, ground={"smoke": [Smoke(0, 0, 9, 0, 20)]}
    )
    assert [kill["victim"] for kill in sim.kills(start(sim))] == ["R2", "R1"]


class Counting(Rule):
    shots: float = 0.0
    losses: float = 0.0
    detections: float = 0.0

    measures = "shots", "losses", "detections"

    def on_shot(self, f, state, slot, x, y, shots):
        self.shots += shots

    def on_loss(self, f, state, number, elements):
        self.losses += elements

    def on_detection(self, f, state, side, number):
        self.detections += side == 0


class Misspelt(Rule):
    def on_shots(self, f, state): ...


class Tiring(Rule):
    """Everybody reloads half as fast from 30 s on."""

    timer: float = 30.0

    def on_timer(self, f, state):
        for number in range(len(state.entities)):
            new_leg(f, state, number)

    def on_leg(self, f, state, number):
        if state.time >= 30:
            state.entities[number].rate_of_fire *= 0.5


class Stuck(Rule):
    timer: float = 1.0

    def on_timer(self, f, state):
        self.timer = state.time


class Astray(Rule):
    def on_start(self, f, state):
        state.rounds[10**9] = 1


class Plugin:
    @hookimpl
    def mcts_rules(self):
        return {rule.__name__.lower(): rule for rule in (Counting, Misspelt, Tiring, Stuck, Astray)}


@pytest.fixture
def plugins():
    registry().load_file(EXAMPLE / "resupply.py")
    registry().add(Plugin(), "test")
    yield
    registry.cache_clear()


@pytest.mark.usefixtures("plugins")
def test_a_plugins_handlers_see_every_shot_loss_and_detection():
    blue = unit("B", 0, 0, gun(0.2), strength=3, sensor_range=90)
    red = unit("R", 200, 0, gun(0.2), strength=3, speed=9, route=[Waypoint(0, 0)], detected=None)
    sim = model(blue, red, ground={"rules": {"counting": {}}})
    for found in played(sim, 50).measures, played(pickle.loads(pickle.dumps(sim)), 50).measures:
        assert (found["counting.shots"] == found["own_rounds"] + found["enemy_rounds"]).all()
        assert (found["counting.losses"] == found["own_losses"] + found["enemy_losses"]).all()
        assert set(found["counting.detections"]) == {1}


@pytest.mark.usefixtures("plugins")
def test_a_rule_can_change_the_factors_of_an_entity_at_rest():
    entities = unit("B", 0, 0, gun(0.01)), unit("R", 50, strength=99)
    assert rounds_fired(model(*entities, stop=59.5, ground={"rules": {"tiring": {}}})) == 30 + 15


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize(("rule", "cause"), [("stuck", "later time"), ("astray", "out of bounds")])
def test_a_slip_in_a_rule_is_an_error(rule, cause):
    with pytest.raises((Error, IndexError), match=cause):
        played(model(unit("B", 0, 0, gun(0.01)), unit("R", 500), ground={"rules": {rule: {}}}), 1)


@pytest.mark.usefixtures("plugins")
def test_contacts_at_the_start_are_detections_too():
    sim = model(unit("B", 0), unit("R1", 50), unit("R2", 60), ground={"rules": {"counting": {}}})
    assert sim.measures(ending(sim))["counting.detections"] == 2


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize(("period", "refills"), [(200, 4), (400, 2), (1000, 0)])
def test_the_example_resupplies_the_mortars(period, refills):
    assert len((EXAMPLE / "resupply.py").read_text().splitlines()) < 60
    scenario = read_scenario(Document("b.xml", (EXAMPLE / "battery.xml").read_bytes()))
    sim = Engagement(replace(scenario, rules={"resupply": {"period": period}}), opponent="scripted")
    found = sim.measures(ending(sim))
    assert (found["resupply.rounds"], found["own_rounds"]) == (8 * refills, 8 + 8 * refills)


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"resuply": {}}, "Did you mean 'resupply'"),
        ({"resupply": {"periods": 9}}, "Did you mean 'period'"),
        ({"resupply": {"period": 0}}, "resupply: the period must be"),
        ({"suppression": {"slowing": 2}}, "the slowing"),
        ({"misspelt": {}}, "Did you mean 'on_shot'"),
    ],
)
def test_a_bad_rule_names_its_cause(rules, cause):
    with pytest.raises(Error, match=cause):
        Engagement(Scenario([unit("B", 0, 0, gun(0.1)), unit("R", 50)], rules=rules))
