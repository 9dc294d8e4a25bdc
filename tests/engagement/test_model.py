"""Orders, hidden enemies and policies."""

import itertools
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
from mcts_server import Error, limits, search
from mcts_server.allocation import solve
from mcts_server.engagement import (
    ANY,
    Box,
    CarryOn,
    Engagement,
    Entity,
    Order,
    Scenario,
    Waypoint,
    Weapon,
    scenario_duel,
)
from mcts_server.engine.playouts import playouts

RIFLE = Weapon("rifle", 500, 4, {ANY: (0.2, 0.05)})
GUARD = Entity("Guard", "Blue", 0, 0, speed=2, sensor_range=800, weapons=[RIFLE])
RAIDER = Entity("Raider", "Red", 0, -1500, speed=2, sensor_range=2000, weapons=[RIFLE])


def joint_order(sim, policy, state=None):
    state, orders = state or sim.initial_state(Random(0)), []
    player = sim.using(policy=sim.policies[policy])
    while not orders or sim.pending(state):
        orders.append(player.default_action(state, Random(0)))
        state, _ = sim.step(state, orders[-1], Random(0))
    return orders


def places(sim, count=300):
    return np.array([sim.initial_state(Random(seed)).entities for seed in range(count)])


def test_there_are_n_plus_1_to_the_m_joint_orders():
    blue = [replace(GUARD, id=f"B{n}") for n in range(3)]
    sim = Engagement(Scenario(blue + [replace(RAIDER, id=f"R{n}", y=-300) for n in range(2)]))

    def joint_orders(state):
        following = [sim.step(state, order, Random(0))[0] for order in sim.actions(state)]
        return sum(joint_orders(after) if sim.pending(after) else 1 for after in following)

    assert joint_orders(sim.initial_state(Random(0))) == 3**3


def test_no_order_is_offered_that_cannot_do_harm_in_time():
    weapons = [RIFLE, replace(RIFLE, name="empty", rounds=0), Weapon("flak", 900, 1, {"air": 1.0})]
    reds = [replace(RAIDER, id=f"R{y}", y=y, detected=True) for y in (400, 600, 900)]
    sim = Engagement(Scenario([replace(GUARD, weapons=weapons), *reds], stop_time=100))
    assert sim.actions(sim.initial_state(Random(0))) == [
        Order("Guard"),
        Order("Guard", "R400", "rifle"),
        Order("Guard", "R600", "rifle"),
    ]


@pytest.mark.parametrize(
    ("routes", "y", "offered"), [(True, -300, True), (False, -300, False), (False, -1500, True)]
)
def test_when_a_unit_may_keep_to_its_route(routes, y, offered):
    entities = [replace(GUARD, route=[Waypoint(99, 0)]), replace(RAIDER, y=y)]
    sim = Engagement(Scenario(entities), routes=routes)
    assert (CarryOn("Guard") in sim.actions(sim.initial_state(Random(0)))) == offered


def test_a_friend_that_takes_no_orders_gets_none_but_fights():
    friend = replace(GUARD, id="Friend", takes_orders=False)
    target = replace(RAIDER, y=-100, weapons=[])
    sim = Engagement(Scenario([friend, replace(GUARD, weapons=[]), target]), "Blue")
    assert search(sim, iterations=5).action == (Order("Guard"),)
    assert playouts(sim, [1]).returns.item() == pytest.approx(1)


def test_labels_and_numbers_are_inverse():
    sim = Engagement(battle(4, 1))
    assert [sim.number(label) for label in sim.labels] == list(range(len(sim.labels)))
    with pytest.raises(Error, match="not an order"):
        sim.number(Order("B1", "nobody", "gun"))


@given(st.integers(1, 6), st.integers(0, 10**6))
def test_every_policy_gives_legal_orders_and_a_reward_from_0_to_1(units, seed):
    sim, rng = Engagement(battle(units, seed), closes=True), Random(seed)
    state, total = sim.initial_state(rng), 0.0
    players = [sim.using(policy=policy) for policy in sim.policies.values()]
    while legal := sim.actions(state):
        orders = [player.default_action(state, rng) for player in players]
        assert set(orders) <= set(legal)
        state, reward = sim.step(state, rng.choice([*orders, rng.choice(legal)]), rng)
        total += reward
    assert -1e-9 <= total <= 1 + 1e-9
    assert (state.rounds >= 0).all()


def test_a_model_survives_pickling():
    sim = Outpost()
    assert search(pickle.loads(pickle.dumps(sim)), iterations=50, seed=1) == search(
        sim, iterations=50, seed=1
    )


def test_too_many_entities_are_refused():
    crowd = [replace(GUARD, id=f"B{n}") for n in range(limits.ENGAGED_ENTITIES)]
    with pytest.raises(Error, match="limit for a search"):
        Engagement(Scenario([*crowd, RAIDER]))


def test_rollouts_wait_when_closing_would_lose():
    strong = replace(RAIDER, detected=True, weapons=[Weapon("gun", 600, 1, {ANY: 0.5})])
    for enemy, errand in (strong, 0), (replace(strong, weapons=[]), math.inf):
        assert Engagement(Scenario([GUARD, enemy], stop_time=2000)).errand == errand


# Hidden enemies


def test_hidden_enemies_are_spread_over_the_part_of_their_box_that_is_out_of_sight():
    sim = Engagement(Scenario([GUARD, replace(RAIDER, box=Box(-100, -2000, 100, 0))]))
    red = places(sim)[:, 1]
    assert (np.hypot(red["x"], red["y"]) > 800).all()
    assert (abs(red["x"]) <= 100).all()
    assert red["y"].mean() == pytest.approx(-1400, abs=70)


def test_an_enemy_without_a_box_is_placed_without_its_position():
    sims = [Engagement(Scenario([GUARD, replace(RAIDER, x=x)])) for x in (0, 9000)]
    assert (places(sims[0], 20) == places(sims[1], 20)).all()
    assert "without a box" in sims[0].notes[0]


def test_a_sampler_sees_no_hidden_position_and_decides_the_places():
    def north(picture, count, rng):
        assert [(e.x, e.y) for e in picture.hidden] == [(5, 5)]
        return np.full((count, 1, 2), 3000.0)

    scenario = Scenario([GUARD, replace(RAIDER, box=Box(0, 0, 10, 10))])
    assert set(places(Engagement(scenario, sampler=north), 5)[:, 1]["y"]) == {3000}
    with pytest.raises(Error, match="shape"):
        Engagement(scenario, sampler=lambda *_: [1, 2])


def test_the_sampler_together_keeps_a_group_close():
    reds = places(Engagement(outpost_scenario(), sampler="together"))[:, 5:]["x"]
    assert abs(reds[:, 0] - reds[:, 1]).max() <= 40 < reds[:, 0].std()


def test_in_mid_run_the_observation_holds_nothing_of_the_hidden():
    decoy = replace(RAIDER, id="Decoy", y=-600, weapons=[], sensor_range=0, route=[Waypoint(0, 0)])
    route, box = [Waypoint(0, 0)], Box(-500, -3000, 500, -1500)  # it sees Guard from part of this
    reds = decoy, replace(decoy, id="Far", y=790, route=()), replace(RAIDER, route=route, box=box)
    sim = Engagement(Scenario([GUARD, *reds]), closes=True)
    starts = [sim.initial_state(Random(seed)) for seed in range(10)]
    truths = [sim.step(state, Order("Guard"), Random(4))[0] for state in starts]
    assert all(50 < state.time < 300 and state.enemies == 2 for state in truths)
    assert {bool(state.entities["seen"][0]) for state in truths} == {True, False}
    seen = np.array([sim.observe(state, 0).entities for state in truths])
    for name in seen.dtype.names:  # to within the distance covered in the model's grain of time
        assert np.ptp(seen[name].astype(float), axis=0).max() < 0.1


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
    pruned = search(sim, algorithm="uct", iterations=20, prune=1, seed=1).action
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
