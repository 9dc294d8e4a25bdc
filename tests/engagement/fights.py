"""Small battles, and ways to play them."""

from random import Random

import numpy as np
import pytest

from mcts_server.engagement import Engagement, Intent
from mcts_server.engagement.snapshots import places
from mcts_server.engine.playouts import playouts
from mcts_server.scenario import ANY, Entity, Scenario, Weapon


def unit(name, x, y=0, *weapons, **traits):
    side = "Blue" if name[0] == "B" else "Red"
    return Entity(
        name, side, x, y, weapons=weapons, **{"detected": True, "sensor_range": 9000} | traits
    )


def gun(chance, reach=100, period=1, name="gun", **more):
    return Weapon(name, reach, period, {ANY: chance}, **more)


def model(*entities, stop=100, plan=(), opponent="scripted", ground=None, **intent):
    scenario = Scenario(entities, stop_time=stop, **ground or {})
    return Engagement(scenario, "Blue", intent=Intent(**intent), plan=plan, opponent=opponent)


def played(sim, runs=20_000, policy="scripted"):
    return playouts(sim, np.arange(runs), policy=policy, measures=True)


def rewards(sim, runs=20_000, policy="scripted"):
    return played(sim, runs, policy).returns[:, 0]


def assert_mean(values, expected):
    error = values.std() / len(values) ** 0.5
    assert values.mean() == pytest.approx(expected, abs=4 * error + 1e-9)


def start(sim, seed=0):
    return sim.initial_state(Random(seed))


def ending(sim, seed=0):
    """The last state of a run with no new orders."""
    state = start(sim, seed)
    while legal := sim.actions(state):
        state, _ = sim.step(state, legal[0], Random(0))
    return state


def where(sim, state, name):
    return places(state)[sim.roster.numbers[name]]
