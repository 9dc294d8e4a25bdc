from itertools import product
from pathlib import Path

import numpy as np
import pytest

from benchmarks.duels import specialists
from mcts_plugins.firefight import Firefight
from mcts_server import Document, Error, load_simulator, search
from mcts_server.allocation import read_duel, solve
from mcts_server.engine.playouts import playouts
from mcts_server.native import Rng
from tests.allocation.oracle import BruteForce


def test_the_reports_example_is_built_in():
    file = Path(__file__).parents[2] / "examples/duels/report-example.json"
    sim = load_simulator("firefight", duel="report")
    assert sim.duel == read_duel(Document(file.name, file.read_bytes()))
    assert sim.exact(sim.initial_state(Rng())) == pytest.approx(0.2531738132385121, abs=1e-12)


def test_exact_values_of_joint_and_partial_actions():
    sim = Firefight(3, 2, seed=4)
    state, oracle = sim.initial_state(Rng()), BruteForce(sim.duel, float)
    reply = tuple(pick.choice for pick in solve(sim.duel).allocation().red.values())
    values = {
        tuple(f"{u.id}: {c.id}" for u, c in zip(sim.duel.blue, joint, strict=True)): oracle.payoff(
            oracle.everyone, joint + reply
        )
        for joint in product(*(unit.choices for unit in sim.duel.blue))
    }
    for action, parts in product(values, range(4)):
        best = max(value for other, value in values.items() if other[:parts] == action[:parts])
        assert sim.exact(state, action[:parts]) == pytest.approx(best, abs=1e-12)
    midway, reward = sim.step(state, "B1: c2", Rng())
    assert sim.pending(midway) and not sim.pending(state) and reward == 0
    assert sim.exact(midway) == sim.exact(state, "B1: c2")
    with pytest.raises(Error, match="not legal"):
        sim.exact(state, "B2: c1")


@pytest.mark.parametrize("duel", [None, specialists(3, 3, 1), specialists(4, 4, 3)])
def test_best_play_earns_the_exact_value_and_other_policies_no_more(duel):
    sim = Firefight(duel=duel)
    value = solve(sim.duel).allocation().value
    means = {
        policy: playouts(sim, np.arange(20_000), policy=policy).returns.mean()
        for policy in ("allocation", "approximation", "best_rate", "default")
    }
    assert means["allocation"] == pytest.approx(value, abs=0.012)
    assert max(means.values()) < value + 0.012
    if duel is None:
        assert means["default"] < means["best_rate"] < means["approximation"]


def test_an_unarmed_side_holds_until_it_is_dead():
    red = {"id": "r", "choices": [{"id": "fire", "rates": {"b": 1}}]}
    sim = Firefight(duel={"blue": [{"id": "b", "choices": []}], "red": [red]})
    state = sim.initial_state(Rng())
    assert sim.actions(state) == ["hold"]
    state, reward = sim.step(state, "hold", Rng())
    assert (sim.actions(state), reward, sim.exact(state)) == ([], 0, 0)


def test_search_has_little_regret():
    sim = Firefight(duel="report")
    state = sim.initial_state(Rng())
    action = search(sim, iterations=100_000, seed=1).action
    assert sim.exact(state) - sim.exact(state, action) < 0.01


def test_features_tell_states_apart():
    sim, rng, seen = Firefight(2, 2), Rng(1), {}
    for _ in range(40):
        state = sim.initial_state(rng)
        while actions := sim.actions(state):
            assert seen.setdefault(sim.features(state).tobytes(), (state.alive, state.unit)) == (
                state.alive,
                state.unit,
            )
            state, _ = sim.step(state, rng.choice(actions), rng)
    assert len(seen) > 10


@pytest.mark.parametrize("parameters", [{"blue": 0}, {"blue": 11, "red": 10}, {"duel": "a.json"}])
def test_bad_parameters(parameters):
    with pytest.raises(Error, match=r"firefight takes|duel must be"):
        Firefight(**parameters)
