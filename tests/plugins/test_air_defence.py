import math
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

from mcts_plugins.air_defence import AirDefence
from mcts_server import InputError, Rng, search
from mcts_server.engine.playouts import playouts
from mcts_server.options import ALGORITHMS

SURVIVAL = {  # per cent, at 1, 2, 4 and 8 threats, from an independent implementation
    "heuristic": (98.43, 94.67, 78.73, 32.95),
    "random": (77.39, 56.99, 26.12, 2.55),
    "threshold": (98.43, 96.16, 87.61, 48.71),
}


def shot(track, age, ship):
    """(flight time, kill probability), straight from the rules, or None if out of reach."""
    target, bearing = divmod(track, 36)
    angle = math.radians(10 * bearing)
    for k in range(7, 60 - age):
        left = 60 - age - k
        distance = math.hypot(60 * (target - ship) + left * math.cos(angle), left * math.sin(angle))
        if distance <= 2.5 * k + 1e-9:
            return (k, 0.65 - 0.005 * distance) if distance <= 70 + 1e-9 else None
    return None


def run(sim, seed, policy=None):
    """Every (state, action) of one episode."""
    rng = Rng(seed)
    state = sim.initial_state(rng)
    while actions := sim.actions(state):
        action = policy(state, rng) if policy else rng.choice(actions)
        yield state, action
        state, _ = sim.step(state, action, rng)


def test_the_tables_follow_the_rules():
    tables = AirDefence().tables
    flight, kill = tables.flight, tables.kill
    for place in product(range(108), range(61), range(3)):
        seconds, probability = shot(*place) or (0, 0.0)
        assert flight[place] == seconds
        assert abs(kill[place] - probability) < 1e-12


@pytest.mark.parametrize("policy", SURVIVAL)
def test_the_baselines_match_the_reference(policy):
    for threats, percent in zip((1, 2, 4, 8), SURVIVAL[policy], strict=True):
        survival = playouts(AirDefence(threats), np.arange(30_000), policy=policy).returns.mean()
        assert abs(100 * survival - percent) < 4 * math.sqrt(percent * (100 - percent) / 30_000)


def one_threat(value_of):
    """Exact survival in per cent. `value_of(sim, state, after)` makes each choice."""
    sim, rng = AirDefence(1), Rng(0)

    def on(track):
        states = {}

        @cache
        def at(time):  # one threat's own shots never clash, so the time is all that matters
            return value_of(sim, states[time], lambda action: after(states[time], action))

        def after(state, action):
            state, _ = sim.step(state, action, rng)
            kill, state.kill[0] = state.kill[0], 0.0
            state, _ = sim.step(state, "wait", rng)
            states.setdefault(state.time, state)
            return kill + (1 - kill) * (0.0 if state.over else at(state.time))

        before = sim.blank.copy()
        before.track[0] = track
        state, _ = sim.step(before, "wait", rng)
        states[state.time] = state
        return at(state.time)

    return 100 * np.mean([on(track) for track in range(108)])


@pytest.mark.parametrize("policy", ["heuristic", "threshold"])
def test_the_myopic_rules_have_the_exact_value_against_one_threat(policy):
    act = AirDefence(1).using(policy=AirDefence.policies[policy]).default_action
    value = one_threat(lambda sim, state, after: after(act(state, Rng(0))))
    assert value == pytest.approx(98.4330, abs=5e-5)


def test_the_best_play_has_the_exact_value_against_one_threat():
    value = one_threat(lambda sim, state, after: max(map(after, sim.actions(state))))
    assert value == pytest.approx(98.9141, abs=5e-5)


def test_the_random_rule_has_the_exact_value_against_one_threat():
    def weighted(sim, state, after):
        *shots, hold = sim.actions(state)
        later = sim.tables.later[state.track[0], state.time]
        return (sum(map(after, shots)) + later * after(hold)) / (len(shots) + later)

    assert one_threat(weighted) == pytest.approx(77.3857, abs=5e-5)


def test_exactly_the_shots_that_the_rules_allow_are_offered():
    sim, gaps = AirDefence(10, interceptors=6), []
    for seed in range(20):
        intercepts = [[], [], []]
        for state, action in run(sim, seed):
            if action == "wait":
                continue
            threat, allowed = state.turn, {}
            for ship, booked in enumerate(intercepts):
                found = shot(
                    int(state.track[threat]), state.time - int(state.appears[threat]), ship
                )
                lit = found and all(abs(state.time + found[0] - other) >= 7 for other in booked)
                if lit and len(booked) < 6:
                    allowed[f"ship {ship} fires at threat {threat}"] = booked, found[0]
            assert sim.actions(state) == [*allowed, f"hold for threat {threat}"]
            if action in allowed:
                booked, flight = allowed[action]
                booked.append(state.time + flight)
        gaps += [b - a for booked in intercepts for a, b in pairwise(sorted(booked))]
    assert min(gaps) == 7


def test_redrawn_raids_are_distributed_as_real_ones():
    sim, rng, errors = AirDefence(), Rng(1), []
    for seed in range(1500):
        state = next((s for s, _ in run(sim, seed, sim.default_action) if s.time >= 22), None)
        if state is not None and state.seen < 8:
            again = sim.resample(state, rng)
            assert (again.appears[: state.seen] == state.appears[: state.seen]).all()
            assert again.appears[state.seen] > state.time
            errors.append([int(again.appears[i]) - int(state.appears[i]) for i in (state.seen, 7)])
    assert (abs(np.mean(errors, axis=0)) < 4 * np.std(errors, axis=0) / len(errors) ** 0.5).all()


def test_the_belief_in_the_length_of_a_raid_is_bayes_rule():
    weights = np.array([(span - 30) ** 3 / (span + 1) ** 8 for span in range(32, 41)])
    assert AirDefence().spans[31, 3] == pytest.approx(weights.cumsum() / weights.sum())


def test_shots_in_redrawn_worlds_kill_as_often_as_real_ones():
    sim = AirDefence(1)
    state = sim.initial_state(Rng(3))
    fired, _ = sim.step(state, sim.actions(state)[0], Rng(0))
    kills = [sim.step(sim.resample(fired, Rng(i)), "wait", Rng(0))[1] for i in range(4000)]
    assert np.mean(kills) == pytest.approx(fired.kill[0], abs=0.03)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threats_yet_to_appear_change_no_decision(algorithm):
    sim = AirDefence()
    states = [state for state, _ in run(sim, 5, sim.default_action) if state.seen < 8]
    assert len(states) > 5
    for state in states[::2]:
        other = state.copy()
        other.appears[state.seen :], other.track[state.seen :] = state.time + 1, 9
        assert other != state
        assert sim.observe(other, 0) == sim.observe(state, 0)
        first, second = (
            search(sim, state=s, algorithm=algorithm, iterations=100, seed=1)
            for s in (state, other)
        )
        assert first == second


def test_a_mirror_image_has_the_same_features():
    sim, compared = AirDefence(), 0
    for state, _ in run(sim, 2, sim.default_action):
        mirror = state.copy()
        target, bearing = np.divmod(state.track, 36)
        mirror.track = (2 - target) * 36 + (18 - bearing) % 36
        mirror.stock, mirror.busy = state.stock[::-1], state.busy[::-1]
        if not (mirror.track == state.track)[state.alive].any():  # on the axis, roles tie
            assert sim.features(mirror) == pytest.approx(sim.features(state))
            compared += 1
    assert compared > 20


def test_the_memo_sees_three_numbers_for_each_ship_and_threat():
    sim = AirDefence().for_network("memo")
    state = sim.initial_state(Rng(1))
    target = state.track[0] // 36
    state, _ = sim.step(state, f"ship {target} fires at threat 0", Rng(0))
    features = sim.features(state).reshape(8, 3, 3)
    assert features[0, target] == pytest.approx([60, 1, 0.44])
    assert not features[state.seen :].any()


@pytest.mark.parametrize("threats", [0, -1, 10**9])
def test_a_raid_of_no_size_or_a_huge_one_is_refused(threats):
    with pytest.raises(InputError, match="threats must be from 1 to"):
        AirDefence(threats)
