"""Random small simulators with every mixture of features, against brute force."""

from functools import cache
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import search
from mcts_server.options import ALGORITHMS


def random_simulator(seed, players, joint, discount, horizon, scripted, chance=0.0):
    """States are numbers, and each action leads to a higher one."""
    rng, size = Random(seed), 14
    moves = [
        {
            f"a{action}": (
                rng.randrange(state + 1, size),
                [rng.gauss(0, 1) for _ in range(players)],
            )
            for action in range(rng.randrange(1, 4) * (state < size - 2))
        }
        for state in range(size)
    ]
    movers = [rng.randrange(players) for _ in range(size)]
    pending = [
        joint and state > 0 and bool(moves[state]) and rng.random() < 0.4 for state in range(size)
    ]

    def step(state, action, draws):
        after, rewards = moves[state][action]
        if chance and draws.random() < chance:
            after = size - 1
        return after, rewards if players > 1 else rewards[0]

    @cache
    def values(state, time):
        """Each action's returns, for every player."""
        found = {}
        for action, (after, rewards) in moves[state].items() if time != horizon else ():
            later = values(after, time + (not pending[after])).values()
            rest = max(later, key=lambda each: each[movers[after]], default=[0] * players)
            weight = (1 - chance) * (1 if pending[after] else discount)
            found[action] = [now + weight * then for now, then in zip(rewards, rest, strict=True)]
        return found

    simulator = SimpleNamespace(
        initial_state=lambda draws: 0,
        actions=lambda state: list(moves[state]),
        step=step,
        discount=discount,
        horizon=horizon,
        **({"player": movers.__getitem__} if players > 1 else {}),
        **({"pending": pending.__getitem__} if joint else {}),
        **({"default_action": lambda state, draws: "a0"} if scripted else {}),
    )
    return simulator, {action: each[movers[0]] for action, each in values(0, 0).items()}


def first_part(action):
    return action[0] if isinstance(action, tuple) else action


features = st.tuples(
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([1.0, 0.7]),
    st.sampled_from([None, 1, 3]),
    st.booleans(),
)


@given(features, st.integers(1, 2))
def test_what_is_called_exact_is_so(features, threads):
    simulator, values = random_simulator(*features)
    decision = search(simulator, seed=features[0], threads=threads)
    assert decision.exact
    assert {first_part(o.action): o.mean for o in decision.options} == pytest.approx(values)
    assert values[first_part(decision.action)] == max(values.values())


@given(features, st.sampled_from(ALGORITHMS), st.sampled_from([None, 5, 20]), st.integers(1, 400))
def test_any_search_repeats_and_claims_no_more_than_it_knows(features, algorithm, nodes, budget):
    simulator, values = random_simulator(*features, chance=0.2)
    options = {"algorithm": algorithm, "seed": features[0], "max_nodes": nodes}
    decision = search(simulator, iterations=budget, **options)
    assert first_part(decision.action) in values
    assert not decision.exact
    assert not any(option.exact for option in decision.options)
    assert search(simulator, iterations=decision.iterations, **options) == decision
