"""Plain Python simulators against the peers on the same code: iterations a second."""

import random

import pomdp_py
from mcts.base.base import BaseState
from mcts.searcher.mcts import MCTS

from benchmarks.search.games import ConnectFour, TicTacToe, Tiger
from benchmarks.search.timing import per_second, rates, ratio
from mcts_server import search


def _bare(game, runs):
    """Random runs, with no search at all."""

    def run(seed):
        rng, horizon = random.Random(seed), getattr(game, "horizon", 1000)
        for _ in range(runs):
            state = game.initial_state(rng)
            for _ in range(horizon):
                if not (actions := game.actions(state)):
                    break
                state, _ = game.step(state, rng.choice(actions), rng)
        return runs

    return run


def _monte_carlo_tree_search(game, iterations):
    class State(BaseState):
        def __init__(self, state, reward=0.0):
            self.state, self.reward, self.actions = state, reward, game.actions(state)

        def get_current_player(self):
            return 1 - 2 * game.player(self.state)

        def get_possible_actions(self):
            return self.actions

        def take_action(self, action):
            state, rewards = game.step(self.state, action, None)
            return State(state, rewards[0])

        def is_terminal(self):
            return not self.actions

        def get_reward(self):
            return self.reward

    def run(seed):
        random.seed(seed)
        MCTS(iteration_limit=iterations).search(initial_state=State(game.initial_state(None)))
        return iterations

    return run


def _pomdp_py(game, iterations):
    def boxed(base, values):
        """One object for each value, so that the peer hashes and compares by identity."""
        members = {"__hash__": object.__hash__, "__eq__": object.__eq__}
        boxes = {value: type("Box", (base,), members)() for value in values}
        for value, box in boxes.items():
            box.value = value
        return boxes

    states = boxed(pomdp_py.State, [(t, h) for t in (0, 1) for h in (0, 1, None)])
    sights = boxed(pomdp_py.Observation, (0, 1, None))
    actions = list(boxed(pomdp_py.Action, game.actions(None)).values())

    class Model(pomdp_py.BlackboxModel):
        def sample(self, state, action):
            after, reward = game.step(state.value, action.value, random)
            return states[after], sights[game.observe(after, 0)], reward, 1

    class Policy(pomdp_py.RolloutPolicy):
        def rollout(self, state, history=None):
            return random.choice(actions)

        def get_all_actions(self, state=None, history=None):
            return actions

    def run(seed):
        random.seed(seed)
        belief = pomdp_py.Histogram({states[0, None]: 0.5, states[1, None]: 0.5})
        pomdp_py.POUCT(
            max_depth=game.horizon,
            planning_time=-1,
            num_sims=iterations,
            discount_factor=game.discount,
            exploration_const=110,
            rollout_policy=Policy(),
        ).plan(pomdp_py.Agent(belief, Policy(), blackbox_model=Model()))
        return iterations

    return run


def main():
    matches = [
        (TicTacToe(), _monte_carlo_tree_search),
        (ConnectFour(), _monte_carlo_tree_search),
        (Tiger(), _pomdp_py),
    ]
    for game, peer in matches:
        for n in (1_000, 10_000):
            found = rates(
                {
                    "auto": lambda seed, g=game, n=n: search(g, iterations=n, seed=seed).iterations,
                    "peer": peer(game, n),
                    "bare": _bare(game, n),
                },
                rounds=5,
            )
            print(
                f"  {type(game).__name__:12}{n:>7,}  auto {per_second(found['auto'])}: "
                f"{ratio(found['auto'], found['peer'])} {peer.__name__[1:]}, "
                f"{ratio(found['auto'], found['bare'])} bare rollouts",
                flush=True,
            )
