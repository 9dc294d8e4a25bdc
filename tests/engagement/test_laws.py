"""What must hold of every battle, on generated scenarios that mix all features."""

import cmath
import math
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random

import numpy as np
import pytest
from scipy import stats

from mcts_server import Document, Options, search
from mcts_server.engagement import Engagement
from mcts_server.engagement.battle.state import DEAD, HELD, SHOT
from mcts_server.engagement.battle.tables import ENEMY
from mcts_server.engagement.recording import _replay
from mcts_server.engagement.tasks.search import decide
from mcts_server.scenario import Entity, Order, Scenario, Smoke, Waypoint, read_orders
from mcts_server.scenario.types import Objective
from tests.engagement import generated
from tests.engagement.fights import gun, model, played, rewards, start, unit, where

SEEDS = pytest.mark.parametrize("seed", range(12))
FEW_SEEDS = pytest.mark.parametrize("seed", range(4))


def mixed(seed, **features):
    """Every feature, but heights in only half."""
    everything = dict.fromkeys(generated.ON_REQUEST, True) | {"heights": seed % 2 == 1}
    return generated.scenario(seed, **everything | features)


def changed(scenario, change, side=None):
    entities = [change(e) if side in (None, e.side) else e for e in scenario.entities]
    return replace(scenario, entities=entities)


def true_runs(scenario, side="Blue", runs=1000, **more):
    return played(Engagement(scenario, side, opponent="scripted", **more), runs)


def assert_alike(one, other):
    """Within sampling error, and a hundredth for the time step."""
    error = math.hypot(stats.sem(one), stats.sem(other))
    assert one.mean() == pytest.approx(other.mean(), abs=4 * error + 0.01)


def advised(scenario, iterations=1500, **more):
    """The rewards that the side expects of a search's orders, as they are written."""
    result = decide(Engagement(scenario, "Blue", **more), Options(iterations=iterations, seed=1))
    plan = read_orders(Document("o.xml", result["orders_xml"].encode()), scenario)
    return rewards(Engagement(scenario, "Blue", plan=plan, **more), 1000)


def assert_not_clearly_worse(ours, rival):
    assert (ours - rival).mean() > -3 * stats.sem(ours - rival) - 0.03


# Whatever a commander has not been told changes no decision of his.


@SEEDS
def test_secrets_in_the_file_change_no_order(seed):
    scenario, rng = mixed(seed), Random(seed)

    def other_secrets(e):
        if not scenario.hostile(e, scenario.by_id["B1"]):
            return e
        onward = Waypoint(rng.uniform(-500, 500), rng.uniform(-500, 500))
        if e.detected is not False:  # his heading can be seen
            return replace(e, route=[*e.route[:1], onward] if e.route else ())
        return replace(
            e,
            x=rng.uniform(e.box.min_x, e.box.max_x),
            y=rng.uniform(e.box.min_y, e.box.max_y),
            route=[onward],
            alive=rng.random() < 0.7,
            hold_fire=rng.random() < 0.5,
            target="B1",
            weapons=[w if w.rounds is None else w.loaded(rng.randrange(2)) for w in e.weapons],
        )

    one, other = (
        decide(Engagement(s, "Blue"), Options(iterations=150, seed=1), 20)
        for s in (scenario, changed(scenario, other_secrets))
    )
    for key in "orders", "groups", "value", "gain":
        assert one[key] == other[key]


@SEEDS
def test_nor_do_secrets_in_mid_run(seed):
    sim, rng = Engagement(mixed(seed), "Blue", opponent="reactive"), np.random.default_rng(seed)
    state = start(sim, seed)
    while legal := sim.actions(state):
        if not sim.midway(state):
            other, enemies = state.copy(), sim.forces.traits["party"] == ENEMY
            unseen = enemies & ~np.isin(state.contacts["status"][0], (HELD, DEAD))
            for field in "x", "y", "goal_x", "route_y", "ready":
                other.entities[field][unseen] += rng.uniform(0, 99, unseen.sum())
            other.entities["strength"][unseen] = rng.integers(2, size=unseen.sum())
            other.rounds[unseen[sim.forces.slots["owner"]]] = 1
            other.entities["route_x"][enemies] = 0
            other.orders["silent"][enemies] = True
            other.contacts["x"][1:, sim.forces.traits["side"] == 0] += 99
            searches = [search(sim, state=s, iterations=20, seed=1) for s in (state, other)]
            assert searches[0] == searches[1]
        state, _ = sim.step(state, legal[0], Random(0))


# How a force is written changes nothing.


@SEEDS
def test_an_entity_fights_as_its_elements_would_singly(seed):
    scenario = mixed(seed, errors=False)
    singly = [
        replace(e, id=f"{e.id}.{n}", name="", strength=1, group=e.group or e.id)
        for e in scenario.entities
        for n in range(e.strength)
    ]
    one, other = true_runs(scenario), true_runs(replace(scenario, entities=singly))
    assert_alike(one.returns[:, 0], other.returns[:, 0])


@SEEDS
def test_names_and_the_order_of_rows_do_not_matter(seed):
    scenario, rng = mixed(seed), Random(seed)
    shuffled = replace(scenario, entities=rng.sample(scenario.entities, len(scenario.entities)))
    renamed = changed(scenario, lambda e: replace(e, id=f"{rng.random()}", name=""))
    original = true_runs(scenario).returns[:, 0]
    assert (true_runs(shuffled).returns[:, 0] == original).all()
    assert_alike(true_runs(renamed).returns[:, 0], original)


@SEEDS
@pytest.mark.parametrize("policy", ["scripted", "greedy"])
def test_nor_does_a_rotation(seed, policy):
    scenario = mixed(seed, heights=False, hidden=False)

    def turn(x, y):
        point = complex(x, y) * cmath.rect(1, 1 + seed)
        return point.real, point.imag

    def turned(thing):
        return thing and replace(thing, **dict(zip("xy", turn(thing.x, thing.y), strict=True)))

    other = replace(
        changed(scenario, lambda e: replace(turned(e), route=[*map(turned, e.route)])),
        areas=[replace(a, corners=[turn(*c) for c in a.corners]) for a in scenario.areas],
        smoke=[*map(turned, scenario.smoke)],
        objective=turned(scenario.objective),
    )
    sims = [Engagement(s, "Blue", opponent="reactive") for s in (scenario, other)]
    assert_alike(*(rewards(sim, 1000, policy) for sim in sims))


@SEEDS
def test_nor_does_which_side_decides(seed):
    scenario = mixed(seed, third_side=False)
    blue, red = (true_runs(scenario, side).measures for side in ("Blue", "Red"))
    assert_alike(blue["own_losses"], red["enemy_losses"])
    assert_alike(blue["enemy_losses"], red["own_losses"])


# More is never clearly worse for a commander who searches.


def each_weapon(change):
    return lambda e: replace(e, weapons=[*map(change, e.weapons)])


def deadlier(weapon):
    kills = {name: np.minimum(1.5 * np.array(p), 1).tolist() for name, p in weapon.kills.items()}
    return replace(weapon, kills=kills)


MORE = {
    "range": each_weapon(lambda w: replace(w, max_range=2 * w.max_range)),
    "lethality": each_weapon(deadlier),
    "ammunition": each_weapon(lambda w: w if w.rounds is None else w.loaded(3 * w.rounds)),
    "sight": lambda e: replace(e, sensor_range=2 * e.sensor_range + 300),
    "speed": lambda e: replace(e, speed=2 * e.speed),
}


@pytest.mark.parametrize(
    ("seed", "what"),
    [*product(range(4), [*MORE, "units"]), *product([126, 156, 255], ["speed"])],
)
def test_more_is_never_clearly_worse(seed, what):
    """All enemies are reported, so that more sight does not change what the side expects. A unit
    that is added has no value, since its loss would count and its presence would not."""
    scenario = changed(mixed(seed, hidden=False), lambda e: replace(e, detected=True))
    if what == "units":
        scenario = replace(scenario, sides=[replace(s, breakpoint=None) for s in scenario.sides])
        twin = replace(scenario.by_id["B1"], id="Twin", name="", value=0)
        better = replace(scenario, entities=[*scenario.entities, twin])
    else:
        better = changed(scenario, MORE[what], "Blue")
    assert_not_clearly_worse(advised(better), advised(scenario))


@pytest.mark.parametrize("seed", [*range(6), 126, 133, 156, 250, 255])
def test_a_faster_force_at_half_speed_does_all_that_the_slower_did(seed):
    scenario = changed(mixed(seed, hidden=False), lambda e: replace(e, detected=True))
    slow, fast = (
        Engagement(s, "Blue") for s in (scenario, changed(scenario, MORE["speed"], "Blue"))
    )
    whole, *parts = search(slow.using(once=True), iterations=200, seed=1).action
    orders = slow.orders_of(start(slow), [whole, *parts])
    given = {e.id: Order(e.id, kind="route") for e in slow.picture.own} | {
        order.unit: order for order in orders
    }
    plan = [replace(o, speed=o.speed or scenario.by_id[id].speed) for id, o in given.items()]
    assert_alike(*(rewards(Engagement(m.scenario, "Blue", plan=plan), 300) for m in (slow, fast)))


@pytest.mark.parametrize("alone", [False, True])
def test_a_commander_goes_slowly_to_arrive_after_the_danger(alone):
    """Smoke covers the objective only from 150 s, and at full speed he is in range by 92 s."""
    blue = [unit(f"B{n}", 0, n, gun(0.1, 10), speed=10) for n in range(1 if alone else 2)]
    scenario = Scenario(
        [*blue, unit("R", 1000, 400, gun(1, 410))],
        stop_time=240,
        objective=Objective("Blue", 1000, 0, 50, 1),
        smoke=[Smoke(1000, 400, 99, 150, 999)],
    )
    result = decide(Engagement(scenario, "Blue"), Options(iterations=1500, seed=1))
    words = {group["words"] for group in result["groups"]}
    assert words - {"hold"} == {"move to the objective, and go no faster than 5 m/s"}
    plan = read_orders(Document("o.xml", result["orders_xml"].encode()), scenario)
    assert rewards(Engagement(scenario, "Blue", plan=plan), 9) == pytest.approx(result["value"])
    assert result["measures"]["objective_taken"]["mean"] == 1


# What cannot fight wins nothing by being there.


@SEEDS
def test_a_lorry_among_the_fighters_decides_no_battle(seed):
    """It may draw the fire of those who have no other target."""
    scenario = mixed(seed, errors=False)
    first = scenario.by_id["B1"]
    lorry = Entity("Lorry", "Blue", first.x, first.y, "carrier", value=0, speed=first.speed)
    with_it = replace(scenario, entities=[*scenario.entities, replace(lorry, route=first.route)])
    gains = true_runs(with_it).returns[:, 0] - true_runs(scenario).returns[:, 0]
    assert gains.mean() < 0.1


@SEEDS
@pytest.mark.parametrize("change", [{"weapons": ()}, {"altitude": 500}])
def test_neither_the_unarmed_nor_aircraft_take_ground(seed, change):
    scenario = mixed(seed)
    scenario = replace(scenario, objective=Objective("Blue", 0, 0, 1400, 1))
    found = true_runs(changed(scenario, lambda e: replace(e, **change), "Blue"), runs=50)
    assert not found.measures["objective_taken"].any()
    assert found.returns.max() <= 0.5 + 1e-9


# The search does as well as the order that an officer would write in a minute.


@SEEDS
def test_the_search_does_as_well_as_any_one_order_to_all(seed):
    scenario = mixed(seed)
    ours, blue = advised(scenario), [e for e in scenario.entities if e.side == "Blue"]
    contacts = Engagement(scenario, "Blue").picture.contacts
    kinds = "route", "hold", "assault", "stand_off", "withdraw", "hold_fire"
    orders = [{"kind": kind} for kind in kinds] + [{"target": e.id} for e in contacts]
    if goal := scenario.objective:
        orders.append({"kind": "move", "x": goal.x, "y": goal.y})
    for order in orders:
        plan = [Order(e.id, **order) for e in blue]
        assert_not_clearly_worse(ours, rewards(Engagement(scenario, "Blue", plan=plan), 1000))


# A fight at rest agrees with the exact duel, and a large one with Lanchester's square law.


def at_rest(blue, red, blue_rate, red_rate, each=1):
    """Weapons that kill at these rates a second, in entities of strength `each`."""
    sides = ("B", blue, blue_rate, 0), ("R", red, red_rate, 50)
    entities = [
        unit(f"{side}{n}", x, n / 100, gun(rate), strength=each)
        for side, count, rate, x in sides
        for n in range(count // each)
    ]
    return model(*entities, stop=1e6)


@SEEDS
def test_a_fight_at_rest_agrees_with_the_exact_duel(seed):
    rng = Random(seed)
    blue, red, a, b = rng.randint(1, 5), rng.randint(1, 5), *(rng.uniform(1, 3) / 1e3 for _ in "ab")

    @cache
    def wins(x, y):
        if not (x and y):
            return float(x > 0)
        return (a * x * wins(x, y - 1) + b * y * wins(x - 1, y)) / (a * x + b * y)

    won = played(at_rest(blue, red, a, b), 500).measures["own_losses"] < blue
    assert won.mean() == pytest.approx(wins(blue, red), abs=4 * stats.sem(won) + 0.005)


@FEW_SEEDS
def test_a_large_one_follows_the_square_law(seed):
    rng = Random(seed)
    a, b, each = rng.uniform(0.01, 0.02), rng.uniform(0.005, 0.01), rng.choice([1, 10, 100])
    left = 300 - played(at_rest(300, 200, a, b, each), 30).measures["own_losses"]
    assert left.mean() == pytest.approx(math.sqrt(300**2 - b / a * 200**2), rel=0.03)


# An order is obeyed, or the result says why it could not be.


def harmless(scenario):
    """A battle in which nobody dies, and Blue's enemies stand still."""
    feeble = each_weapon(lambda w: replace(w, kills=dict.fromkeys(w.kills, 1e-9), suppression=0))
    still = changed(scenario, lambda e: e if e.side == "Blue" else replace(e, route=()))
    return changed(still, feeble)


@pytest.mark.parametrize("seed", range(40))
def test_an_order_is_obeyed_or_a_note_says_why_not(seed):
    scenario, rng = harmless(mixed(seed, errors=False, smoke=False)), Random(seed)
    blue, x, y = scenario.by_id["B1"], rng.uniform(-600, 600), rng.uniform(-600, 600)
    target = rng.choice([e for e in scenario.entities if e.side != "Blue"])

    def outcome(**order):
        sim = Engagement(scenario, "Blue", plan=[Order("B1", **order)], opponent="scripted")
        run, own = _replay(sim, start(sim), (), "scripted", True), sim.roster.numbers["B1"]
        shots = run.log[(run.log["event"] == SHOT) & (run.log["actor"] == own)]
        excused = any(note.startswith("Ordered") for note in sim.notes)
        aims = {sim.entities[number].id for number in shots["subject"]}
        return where(sim, run.end, "B1"), aims, shots["distance"], excused

    at, _, _, excused = outcome(kind="move", x=x, y=y)
    assert excused or abs(at - complex(x, y)) < 2
    _, aims, _, excused = outcome(target=target.id)
    assert excused or target.id in aims
    at, _, ranges, _ = outcome(kind="hold", open_at=500)
    assert at == complex(blue.x, blue.y)
    assert (ranges <= 500).all()
    assert not outcome(kind="hold_fire")[1]
