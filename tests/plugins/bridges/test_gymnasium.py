import copy
import math
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs import classic_control, toy_text

from mcts_plugins.bridges import Gymnasium
from mcts_server import Error, search
from mcts_server.checks import check_simulator

STEPS = 6


def started(name, seed=0, **settings):
    env = gym.make(name, **settings)
    env.reset(seed=seed)
    return env


def lake(seed):
    return started("FrozenLake-v1", seed, desc=["SFF", "FHG"], max_episode_steps=STEPS)


def optimum(env):
    """The best chance of the goal after each first action, by backward induction."""
    table = env.unwrapped.P
    values = [0.0] * len(table)
    for _ in range(STEPS):
        worth = [
            [sum(p * (r + (0 if end else values[to])) for p, to, r, end in row[a]) for a in row]
            for row in table.values()
        ]
        values = [max(row) for row in worth]
    return worth[0]


def test_on_slippery_frozen_lake_the_search_never_beats_the_optimum():
    exact, means = optimum(lake(0)), []
    for seed in range(3):
        for option in search(Gymnasium(lake(seed)), iterations=2500, seed=seed).options[:1]:
            assert option.mean <= exact[option.action] + 3 * math.sqrt(0.25 / option.visits)
            means.append(option.mean)
    assert min(means) > max(exact) / 4

    wins, episodes = 0, 100
    for seed in range(episodes):
        env, over = lake(seed), False
        while not over:
            action = search(Gymnasium(env), iterations=20, seed=seed).action
            _, reward, terminated, truncated, _ = env.step(action)
            wins, over = wins + reward, terminated or truncated
    best = max(exact)
    assert 0 < wins / episodes <= best + 2 * math.sqrt(best * (1 - best) / episodes)


def test_the_environments_generator_is_neither_seen_nor_touched():
    envs = [lake(seed) for seed in (1, 2)]
    before = envs[0].np_random.bit_generator.state
    first, second = (search(Gymnasium(env), iterations=200, seed=1) for env in envs)
    assert first.options == second.options
    assert (envs[0].np_random.bit_generator.state, envs[0].unwrapped.s) == (before, 0)


def test_steps_follow_the_environments_own_probabilities():
    simulator, rng = Gymnasium(lake(0)), Random(0)
    start = simulator.initial_state(rng)
    seen = [simulator.observe(simulator.step(start, 2, rng)[0], 0) for _ in range(900)]
    assert [seen.count(cell) for cell in (0, 1, 3)] == pytest.approx([300] * 3, abs=45)


def test_the_dealers_hidden_card_changes_nothing():
    results = []
    for hidden in (1, 6, 10):
        env = started("Blackjack-v1")
        env.unwrapped.player, env.unwrapped.dealer = [10, 10], [10, hidden]
        results.append(search(Gymnasium(env), iterations=600, seed=1).options)
    assert results[0] == results[1] == results[2]
    assert results[0][0].action == 0
    assert results[0][0].mean == pytest.approx(0.435, abs=0.1)  # standing on 20 against a ten


class Guess(gym.Env):
    """Call a hidden coin, or one that is about to be flipped by a generator of its own."""

    action_space = gym.spaces.Discrete(4, start=1)
    observation_space = gym.spaces.Discrete(1)

    def __init__(self, seed):
        self.coin, self.own = seed % 2, [Random(seed), np.random.RandomState(seed)]

    def step(self, action):
        flipped = 3 + (self.own[0].random() + self.own[1].rand() > 1)
        return 0, float(action in (1 + self.coin, flipped)), True, False, {}


def test_an_unknown_environment_must_say_what_is_hidden():
    def redraw(env, generator):
        env.coin = generator.integers(2)

    with pytest.raises(Error, match="visible=True"):
        Gymnasium(Guess(0))
    first, second = (
        search(Gymnasium(Guess(seed), redraw=redraw), iterations=400, seed=1) for seed in (0, 1)
    )
    assert first.options == second.options
    assert first.options[0].mean < 0.65
    assert search(Gymnasium(Guess(1), visible=True), iterations=200, seed=1).action == 2


def with_switches():
    env = started("CartPole-v1")
    env.action_space = gym.spaces.MultiBinary(3)
    return env


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make("FrozenLake-v1"), "reset"),
        (with_switches, "must be Discrete"),
        (lambda: "FrozenLake-v1", "gymnasium.make"),
        (lambda: gym.wrappers.TransformObservation(lake(0), bool, None), "may hold more"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(Error, match=message):
        Gymnasium(make())


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1", "Blackjack-v1"])
def test_it_keeps_to_the_contract(name):
    assert check_simulator(Gymnasium(started(name)), runs=5).problems == []


def offers_actions(env, **settings):
    simulator = Gymnasium(env, **settings)
    return bool(simulator.actions(simulator.initial_state(Random(0))))


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1", "Blackjack-v1"])
def test_actions_are_offered_until_the_episode_ends_and_again_after_a_reset(name):
    env, rng = started(name), Random(0)
    for _ in range(100):
        over = any(env.step(rng.randrange(env.action_space.n))[2:4])
        assert offers_actions(env) != over
        if over:
            env.reset()


@pytest.mark.parametrize(
    ("make", "ending"),
    [
        (toy_text.CliffWalkingEnv, {"s": 35}),
        (toy_text.TaxiEnv, {"s": 16}),  # at the first stand, with a passenger who is bound for it
        (toy_text.FrozenLakeEnv, {"s": 14}),
        (toy_text.BlackjackEnv, {"player": [10, 10], "dealer": [2, 2]}),
        (classic_control.MountainCarEnv, {"state": (0.49, 0.07)}),
        (classic_control.AcrobotEnv, {"state": np.array([3.1, 0, 0, 0])}),
        (classic_control.CartPoleEnv, {"state": np.array([2.39, 5, 0, 0])}),
    ],
)
def test_an_ending_is_seen_without_any_wrapper(make, ending):
    ended = []
    for action in range(make().action_space.n):
        env = make()
        env.reset(seed=0)
        assert offers_actions(env)
        vars(env).update(copy.deepcopy(ending))
        ended.append(env.step(action)[2])
        assert offers_actions(env) != ended[-1]
    assert any(ended)
