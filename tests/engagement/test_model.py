"""Orders, hidden enemies and policies."""

import itertools
import json
import math
import pickle
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.battles import battle
from mcts_plugins.outpost import Outpost, outpost_scenario
from mcts_server import Document, Error, Options, limits, search
from mcts_server.allocation import solve
from mcts_server.engagement import Area, Directive, Engagement, Intent, reward_scale, scenario_duel
from mcts_server.engagement.snapshots import places
from mcts_server.engagement.tasks.search import decide
from mcts_server.engine.playouts import playouts
from mcts_server.scenario import (
    ANY,
    Box,
    Entity,
    GroundArea,
    Order,
    Scenario,
    Side,
    Terrain,
    Waypoint,
    Weapon,
    read_orders,
)
from tests.engagement.fights import ending, rewards, start

RIFLE = Weapon("rifle", 500, 4, {ANY: (0.2, 0.05)})
GUARD = Entity("Guard", "Blue", 0, 0, speed=2, sensor_range=800, weapons=[RIFLE])
RAIDER = Entity("Raider", "Red", 0, -1500, speed=2, sensor_range=2000, weapons=[RIFLE])


def joint_order(sim, policy):
    """A policy's first orders, with a hold for each entity that it leaves alone."""
    sim = sim.against(policy=policy)
    player, state, action = sim.using(policy=sim.policies[policy]), start(sim), []
    while not action or sim.pending(state):
        action.append(player.default_action(state, Random(0)))
        state, _ = sim.step(state, action[-1], Random(0))
    given = {order.unit: order for order in sim.orders_of(start(sim), action)}
    return [given.get(e.id, Order(e.id)) for e in sim.picture.own]


def drawn(sim, name, count=300):
    """Where an entity is at the start of each of some runs, as x + iy."""
    return np.array([places(start(sim, seed))[sim.roster.numbers[name]] for seed in range(count)])


def test_a_side_is_ordered_whole_then_by_group_and_if_small_by_entity():
    def parts(count):
        blue = [replace(GUARD, id=f"B{n}", group=f"G{n % 2}") for n in range(count)]
        return [part.name for part in Engagement(Scenario([*blue, RAIDER])).parts]

    assert parts(1) == ["B0"]
    assert parts(4) == ["Blue", "G0", "G1", "B0", "B1", "B2", "B3"]
    assert parts(40) == ["Blue", "G0", "G1"]


def test_there_are_n_plus_1_to_the_m_joint_orders():
    blue = [replace(GUARD, id=f"B{n}") for n in range(3)]
    reds = [replace(RAIDER, id=f"R{n}", y=-300) for n in range(2)]
    sim = Engagement(Scenario(blue + reds), orders="attack,hold", groups=False)
    first = start(sim)

    def actions(state):
        for directive in sim.actions(state):
            after, _ = sim.step(state, directive, Random(0))
            for rest in actions(after) if sim.pending(after) else [()]:
                yield directive, *rest

    given = [{o.unit: o.target for o in sim.orders_of(first, action)} for action in actions(first)]
    assert {tuple(aims.get(e.id) for e in blue) for aims in given} == set(
        itertools.product([None, "R0", "R1"], repeat=3)
    )


@pytest.mark.parametrize("orders", [None, "attack,hold"])
@pytest.mark.parametrize("y", [-300, -1500])
def test_a_unit_may_always_keep_to_its_route(orders, y):
    entities = [replace(GUARD, route=[Waypoint(99, 0)]), replace(RAIDER, y=y)]
    sim = Engagement(Scenario(entities), orders=orders)
    assert Directive("Guard") in sim.actions(start(sim))
    assert not sim.orders_of(start(sim), [Directive("Guard")])


@pytest.mark.parametrize("orders", [None, "attack,hold"])
def test_a_search_waits_when_closing_would_lose(orders):
    strong = replace(RAIDER, detected=True, weapons=[Weapon("gun", 600, 1, {ANY: 0.5})])
    for enemy, reward in (strong, 0.5), (replace(strong, weapons=[]), 1):
        sim = Engagement(Scenario([GUARD, enemy], stop_time=2000), orders=orders, assume="scripted")
        result = decide(sim, Options(iterations=200, seed=1), 0)
        plan = read_orders(Document("o.xml", result["orders_xml"].encode()), sim.scenario)
        assert set(rewards(Engagement(sim.scenario, plan=plan, opponent="scripted"), 20)) == {
            reward
        }


def test_a_later_directive_overrides_an_earlier_one():
    blue = [replace(GUARD, id=f"B{n}", name="") for n in range(2)]
    sim = Engagement(Scenario([*blue, replace(RAIDER, y=-700)]))
    action = (
        Directive("Blue", "withdraw"),
        Directive("B0"),
        Directive("B1", "attack", "Raider", "rifle"),
    )
    away, attack = sim.orders_of(start(sim), action)
    assert (away.unit, away.kind, away.x, attack) == (
        "B0",
        "withdraw",
        0,
        Order("B1", "Raider", "rifle"),
    )
    assert away.y > 0
    assert sim.describe(action) == "Blue withdraws; B1 attacks Raider with rifle"
    assert sim.describe(action[1], "gerund") == "letting B0 carry on"


def test_no_attack_is_offered_that_cannot_do_harm_in_time():
    weapons = [RIFLE, replace(RIFLE, name="empty", rounds=0), Weapon("flak", 900, 1, {"air": 1.0})]
    reds = [replace(RAIDER, id=f"R{y}", y=y, detected=True) for y in (400, 600, 900)]
    sim = Engagement(Scenario([replace(GUARD, weapons=weapons), *reds], stop_time=100))
    assert [(d.aim, d.weapon) for d in sim.actions(start(sim)) if d.weapon] == [
        ("R400", "rifle"),
        ("R600", "rifle"),
    ]


@pytest.mark.parametrize("kinds", ["attack,hold", "move", "withdraw,fire_only"])
def test_only_the_kinds_of_order_that_can_be_obeyed_are_given(kinds):
    sim, rng = Engagement(battle(12, 2), orders=kinds), Random(1)
    state, given = start(sim), set()
    for _ in range(30):
        action, now = [], state
        while not action or sim.pending(now):
            action.append(rng.choice(sim.actions(now)))
            now, _ = sim.step(now, action[-1], rng)
        given |= {order.kind for order in sim.orders_of(state, action)}
    assert given == set(kinds.split(","))


def test_a_friend_that_takes_no_orders_gets_none_but_fights():
    friend = replace(GUARD, id="Friend", takes_orders=False)
    target = replace(RAIDER, y=-100, weapons=[])
    sim = Engagement(Scenario([friend, replace(GUARD, weapons=[]), target]), "Blue")
    assert [part.members for part in sim.parts] == [("Guard",)]
    assert [directive.unit for directive in search(sim, iterations=5).action] == ["Guard"]
    assert playouts(sim, [1]).returns.item() == pytest.approx(1)


@given(st.integers(1, 10), st.integers(0, 10**6))
def test_every_policy_gives_legal_directives_and_a_reward_from_0_to_1(units, seed):
    sim, rng = Engagement(battle(units, seed)), Random(seed)
    state, total = sim.initial_state(rng), 0.0
    players = [sim.using(policy=policy) for policy in sim.policies.values()]
    while legal := sim.actions(state):
        chosen = [player.default_action(state, rng) for player in players]
        assert set(chosen) <= set(legal)
        assert [sim.labels[sim.number(directive)] for directive in legal] == legal
        state, reward = sim.step(state, rng.choice([*chosen, rng.choice(legal)]), rng)
        total += reward
    assert -1e-9 <= total <= 1 + 1e-9
    assert (state.rounds >= 0).all()


def test_what_is_no_directive_is_refused():
    with pytest.raises(Error, match="not a directive"):
        Engagement(battle(4, 1)).number(Directive("B1", "attack", "nobody", "gun"))


def test_a_plan_and_a_proposal_give_the_same_run():
    scenario = battle(6, 3)
    plan = [Order("B1", kind="move", x=0, y=0), Order("B2", kind="assault"), Order("B3", "R1")]
    proposed, action = Engagement(scenario, opponent="reactive").proposing(plan)
    theirs = playouts(proposed, np.arange(50), first=action, policy="scripted").returns[:, 0]
    assert (rewards(Engagement(scenario, opponent="reactive", plan=plan), 50) == theirs).all()
    assert (rewards(Engagement(scenario, opponent="reactive"), 50) != theirs).any()


def test_on_one_scale_an_idle_lorry_changes_no_run():
    plain = battle(8, 1)
    lorry = Entity("A lorry", "Blue", 0, 9e4, "lorry", value=5)
    scenarios = plain, replace(plain, entities=[lorry, *plain.entities])
    scale = reward_scale(scenarios, "Blue")
    one, other = (Engagement(s, "Blue", scale=scale, opponent="reactive") for s in scenarios)
    for policy in "scripted", "greedy":
        assert (rewards(one, 100, policy) == rewards(other, 100, policy)).all()


def test_with_no_stop_time_there_is_time_to_reach_the_contacts():
    for y, horizon in (700, 600), (3000, 2400), (1e6, 600):
        sim = Engagement(Scenario([GUARD, replace(RAIDER, y=y, detected=True)]))
        assert sim.forces.duration == horizon


def test_a_playback_shows_the_run_that_was_played():
    sim = Engagement(battle(5, 1), opponent="reactive")
    shown, end = sim.playback(start(sim), frames=30), ending(sim)
    assert shown["kills"] == sim.kills(start(sim))
    assert (
        len(shown["kills"]) == shown["measures"]["own_losses"] + shown["measures"]["enemy_losses"]
    )
    assert shown["strength"][-1] == end.entities["strength"].tolist()
    assert shown["x"][0] == [e.x for e in sim.entities]
    assert shown["y"][-1] == pytest.approx(places(end).imag)


def test_a_searching_enemy_decides_on_what_it_knows():
    def first_orders(x):
        blue = replace(GUARD, x=x, y=4000, box=Box(-99, 3900, 99, 4100), sensor_range=9000)
        sim = Engagement(Scenario([blue, RAIDER], stop_time=3000), opponent="auto")
        state, _ = sim.step(start(sim), Directive("Guard"), Random(0))
        assert (sim.player(state), state.time) == (1, 0)
        return search(sim, state=state, iterations=100, seed=1)

    assert first_orders(0).action[0].unit == "Raider"
    assert first_orders(0) == first_orders(90)


def test_a_model_survives_pickling():
    sim = Outpost()
    assert search(pickle.loads(pickle.dumps(sim)), iterations=50, seed=1) == search(
        sim, iterations=50, seed=1
    )


def test_too_many_entities_are_refused():
    crowd = [replace(GUARD, id=f"B{n}") for n in range(limits.ENGAGED_ENTITIES)]
    with pytest.raises(Error, match="limit for a battle"):
        Engagement(Scenario([*crowd, RAIDER]))


# Truth and belief


def test_a_true_run_starts_from_the_file_and_a_belief_from_the_box():
    boxed = replace(RAIDER, box=Box(-100, -2000, 100, 0))
    sim = Engagement(Scenario([GUARD, boxed]))
    red = drawn(sim, "Raider")
    assert (abs(red) > 800).all()
    assert (abs(red.real) <= 100).all()
    assert red.imag.mean() == pytest.approx(-1400, abs=70)
    assert set(drawn(sim.against(), "Raider", 5)) == {-1500j}
    for entity, more in (replace(boxed, located=False), {}), (boxed, {"draw_boxes": True}):
        runs = [
            Engagement(
                Scenario([replace(GUARD, sensor_range=r), entity]), opponent="scripted", **more
            )
            for r in (100, 900)
        ]
        assert drawn(runs[0], "Raider").imag.mean() == pytest.approx(-1000, abs=100)
        assert (drawn(runs[0], "Raider", 9) == drawn(runs[1], "Raider", 9)).all()


def test_an_enemy_without_a_box_is_placed_without_its_position():
    sims = [Engagement(Scenario([GUARD, replace(RAIDER, x=x)])) for x in (0, 9000)]
    assert (drawn(sims[0], "Raider", 20) == drawn(sims[1], "Raider", 20)).all()
    assert "without a box" in sims[0].notes[0]


def test_a_sampler_sees_no_hidden_position_and_decides_the_places():
    def north(picture, count, rng):
        assert [(e.x, e.y) for e in picture.hidden] == [(5, 5)]
        assert picture.watched(np.array([[0, 700], [0, 900]])).tolist() == [True, False]
        return np.full((count, 1, 2), 3000.0)

    scenario = Scenario([GUARD, replace(RAIDER, box=Box(0, 0, 10, 10))])
    assert set(drawn(Engagement(scenario, sampler=north), "Raider", 5)) == {3000 + 3000j}
    with pytest.raises(Error, match="shape"):
        Engagement(scenario, sampler=lambda *_: [1, 2])


def test_the_sampler_together_keeps_a_group_close():
    sim = Engagement(outpost_scenario(), sampler="together")
    one, other = drawn(sim, "Main1").real, drawn(sim, "Main2").real
    assert abs(one - other).max() <= 40 < one.std()


def test_in_mid_run_a_search_knows_nothing_of_the_hidden():
    def state_after_a_decision(y, opponent):
        raider = replace(RAIDER, y=y, route=[Waypoint(0, 0)], box=Box(-9, -3000, 9, -1500))
        guard = replace(GUARD, route=[Waypoint(99, 0)])
        sim = Engagement(Scenario([guard, raider], stop_time=1500), opponent=opponent)
        return sim, sim.step(start(sim, -y), Directive("Guard"), Random(0))[0]

    runs = state_after_a_decision(-1600, "scripted"), state_after_a_decision(-2900, "reactive")
    assert [bool(state.entities["held"][0]) for _, state in runs] == [True, False]
    one, other = (search(sim, state=state, iterations=200, seed=1) for sim, state in runs)
    assert one == other


def test_nor_after_a_kill_that_the_hidden_may_have_watched():
    decoy = replace(RAIDER, id="Decoy", y=-600, weapons=[], sensor_range=0, route=[Waypoint(0, 0)])
    route, box = [Waypoint(0, 0)], Box(-500, -3000, 500, -1500)  # it sees Guard from part of this
    far, decisions, watched = replace(decoy, id="Far", y=790, route=()), [], set()
    for x, y in (0, -1500), (-500, -1900), (500, -2600), (0, -3000):
        raider = replace(RAIDER, x=x, y=y, route=route, box=box)
        sim = Engagement(Scenario([GUARD, decoy, far, raider], stop_time=3000), opponent="scripted")
        state, _ = sim.step(start(sim), Directive("Guard"), Random(4))
        assert 50 < state.time < 300 and state.living[1] == 2
        watched.add(bool(state.entities["held"][0]))
        decisions.append(search(sim, state=state, iterations=100, seed=1))
    assert watched == {True, False}
    assert decisions == [decisions[0]] * 4


# Baselines


def volley(scenario, orders):
    """The expected value that one shot for each order destroys."""
    reds, total = [e for e in scenario.entities if e.side == "Red"], 0.0
    for victim in reds:
        spared = 1.0
        for order in (order for order in orders if order.target):
            shooter, aim = scenario.by_id[order.unit], scenario.by_id[order.target]
            weapon = next(w for w in shooter.weapons if w.name == order.weapon)
            distance = math.dist((shooter.x, shooter.y), (aim.x, aim.y))
            near = math.dist((victim.x, victim.y), (aim.x, aim.y)) <= weapon.lethal_radius
            if near and weapon.kill_probability(aim.type, distance):
                spared *= 1 - weapon.kill_probability(victim.type, distance)
        total += victim.value * (1 - spared)
    return total


def close_battle(units, seed):
    entities = [replace(e, x=e.x / 3, y=e.y / 3, route=()) for e in battle(units, seed).entities]
    return Scenario(entities, stop_time=900)


def shots(scenario):
    units = scenario_duel(scenario, "Blue").blue
    return [[Order(u.id, c.target, c.weapon) for c in u.choices] or [Order(u.id)] for u in units]


@pytest.mark.parametrize("seed", range(8))
def test_cvo_is_the_best_volley_by_brute_force(seed):
    scenario = close_battle(3, seed)
    best = max(volley(scenario, orders) for orders in itertools.product(*shots(scenario)))
    assert best > 0
    assert volley(scenario, joint_order(Engagement(scenario), "cvo")) == pytest.approx(best)


def test_in_a_large_fight_no_unit_can_better_cvo():
    scenario = close_battle(12, 0)
    orders = joint_order(Engagement(scenario), "cvo")
    for at, others in enumerate(shots(scenario)):
        best = max(volley(scenario, [*orders[:at], other, *orders[at + 1 :]]) for other in others)
        assert best <= volley(scenario, orders) + 1e-6


def random_firefight(seed):
    rng = Random(seed)

    def soldier(name, side):
        kills = {kind: rng.uniform(0.02, 0.3) for kind in ("B0", "B1", "B2", "R0", "R1", "R2")}
        weapon = Weapon("gun", 500, rng.uniform(1, 5), kills, lethal_radius=rng.choice([0, 40]))
        return Entity(name, side, rng.uniform(0, 99), 0, name, weapons=[weapon], detected=True)

    return Scenario([soldier(f"{s[0]}{n}", s) for s in ("Blue", "Red") for n in range(3)])


@pytest.mark.parametrize("seed", range(5))
def test_the_allocation_policy_and_pruning_follow_the_exact_duel(seed):
    scenario = random_firefight(seed)
    duel, sim = scenario_duel(scenario, "Blue"), Engagement(scenario)
    picks = solve(duel).allocation().blue
    rates = {
        (unit.id, choice.target): choice.rates for unit in duel.blue for choice in unit.choices
    }
    pruned = sim.orders_of(start(sim), search(sim, iterations=20, prune=1, seed=1).action)
    assert len(pruned) == 3
    for order in *joint_order(sim, "allocation"), *pruned:
        assert rates[order.unit, order.target] == picks[order.unit].choice.rates


def test_the_leaf_value_of_one_against_one_is_the_chance_of_winning():
    red = replace(RAIDER, y=-100, weapons=[Weapon("gun", 500, 2, {ANY: 0.1})])
    sim = Engagement(Scenario([GUARD, red])).with_leaf_value()
    ours, theirs = 0.17 / 4, 0.1 / 2
    assert sim.value(sim.initial_state(Random(0))) == pytest.approx(ours / (ours + theirs))


def test_a_scenario_is_a_duel_with_the_known_enemies_at_present_ranges():
    grenade = Weapon("grenade", 300, 10, {ANY: 0.5}, lethal_radius=20)
    blue = replace(GUARD, weapons=[RIFLE, grenade, replace(RIFLE, name="empty", rounds=0)])
    reds = [replace(RAIDER, id=f"R{y}", y=y) for y in (250, 260, 700, 900)]
    duel = scenario_duel(Scenario([blue, *reds]))
    assert [unit.id for unit in duel.red] == ["R250", "R260", "R700"]
    rates = {choice.id: choice.rates for choice in duel.blue[0].choices}
    assert set(rates) == {f"{w} at R{y}" for w in ("rifle", "grenade") for y in (250, 260)}
    assert rates["rifle at R250"] == pytest.approx({"R250": 0.125 / 4})
    assert rates["grenade at R260"] == pytest.approx({"R250": 0.05, "R260": 0.05})
    with pytest.raises(Error, match="detected no living enemy"):
        scenario_duel(Scenario([GUARD, RAIDER]))


@given(st.data())
def test_any_small_scenario_is_decided(data):
    def pick(*values):
        return data.draw(st.sampled_from(values))

    def entity(name):
        weapon = Weapon(
            "w", pick(0, 300, 900), pick(0.5, 20), {pick(ANY, "a"): pick(0.0, 0.2, 1.0)}
        )
        weapon = replace(weapon, rounds=pick(None, 0, 2), lethal_radius=pick(0, 99))
        return Entity(
            *(name, name[0], pick(0, 300), pick(0, 300, 2000), pick("", "a", "b")),
            value=pick(0, 1),
            speed=pick(0, 2, 40),
            strength=pick(1, 5),
            weapons=[weapon] * pick(0, 1, 1),
            route=[Waypoint(0, 0)] * pick(0, 2),
            sensor_range=pick(0, 999),
            detected=pick(None, True),
            group=pick(None, "B"),
            dug_in=pick(False, True),
            position_error=pick(0, 9),
        )

    names = [f"{side}{n}" for side, least in [("B", 1), ("R", 0)] for n in range(pick(least, 2, 3))]
    wood = GroundArea("wood", [(0, 0), (300, 0), (300, 300)], 0.5, 0.5, pick(0, 0.5))
    scenario = Scenario(
        [*map(entity, names)],
        [Side("B", breakpoint=pick(None, 0.5)), Side("R", breakpoint=pick(None, 0.0))],
        areas=[wood] * pick(0, 1),
        terrain=pick(None, Terrain(np.arange(12).reshape(3, 4) % 5 * 9, 0, 0, 200)),
    )
    sim = Engagement(scenario, "B", intent=Intent(area=Area(0, 0, 300)), opponent="reactive")
    result = decide(sim, Options(iterations=20, seed=1), 4)
    assert 0 <= result["value"] <= 1 + 1e-9
    assert result["gain"]["mean"] >= 0  # or it did not fall back on the default behaviour
    if result["gain"]["mean"] == 0:
        assert {directive["kind"] for directive in result["directives"]} <= {"carry_on"}
    assert len(result["orders"]) + len(result["carry_on"]) == len(sim.picture.own)
    assert playouts(sim, np.arange(10), policy="random").steps.max() < 60
    json.dumps([result, sim.playback(start(sim), policy="greedy", frames=3)], allow_nan=False)


def test_orders_to_the_other_side_are_noted():
    sim = Engagement(Scenario([GUARD, RAIDER]), plan=[Order("Raider", kind="hold")])
    assert "Given orders, though not Blue's: Raider." in sim.notes
