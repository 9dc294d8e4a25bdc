import math
import runpy
from pathlib import Path

import numpy as np
import pytest

from mcts_plugins.bridges import Gymnasium, LentGymnasium, PettingZoo
from mcts_server import Error, Replay, search
from mcts_server.checks import check_simulator

gym = pytest.importorskip("gymnasium")
EXAMPLES = Path(__file__).parents[3] / "examples"


class Dart(gym.Env):
    """One throw at (0.3, -0.5), in a wind that is drawn only then."""

    action_space, observation_space = gym.spaces.Box(-1, 1, (1, 2)), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        assert action in self.action_space
        miss = action + self.np_random.normal(0, 0.05, 2) - (0.3, -0.5)
        return 0, -np.linalg.norm(miss), True, False, {}


class Uncopyable(Dart, gym.utils.EzPickle):
    pass


def test_a_box_of_actions_is_sampled():
    (env := Dart()).reset(seed=1)
    decision = search(Gymnasium(env, visible=True), iterations=3000, seed=1)
    assert decision.action == pytest.approx((0.3, -0.5), abs=0.25)


def test_the_pendulum_is_pushed_back_up():
    (env := gym.make("Pendulum-v1")).reset(seed=1)
    env.unwrapped.state = np.array([0.2, 0.0])
    (torque,) = search(Gymnasium(env, horizon=8), iterations=500, seed=1).action
    assert torque < -1


def test_the_advice_for_an_environment_that_cannot_be_copied_works():
    (env := Uncopyable()).reset(seed=1)
    with pytest.raises(Error, match=r"Replay\(LentGymnasium\(env\), seed\)"):
        Gymnasium(env, visible=True)
    with pytest.raises(Error, match=r"Lend LentGymnasium\(env\)"):
        search(Replay(env, 1))
    for visible, futures in (False, "matching seeds"), (True, "reseeded"):
        # Some 90 throws are sampled. All miss this square in one search of 300.
        decision = search(Replay(LentGymnasium(env, visible=visible), 1), iterations=8000, seed=1)
        assert decision.action == pytest.approx((0.3, -0.5), abs=0.25)
        misses = [math.dist(option.action, (0.3, -0.5)) for option in decision.options]
        assert misses[0] < min(misses) + 0.02
        assert decision.futures == futures and decision.options[0].stderr > 0


def test_a_lent_lake_passes_the_checks():
    lake = LentGymnasium(gym.make("FrozenLake-v1", desc=["SFG"]), visible=True, policy=lambda _: 2)
    report = check_simulator(lake)
    assert (report.problems, report.warnings) == ([], [])


def classic(interface, name, **settings):
    pytest.importorskip("pygame")
    return pytest.importorskip("pettingzoo").make(interface, f"classic/{name}", **settings)


def test_a_game_in_turns_heeds_its_mask_and_takes_its_win():
    game = PettingZoo(classic("aec", "tictactoe-v3"))
    decision = search(Replay(game, 1, [0, 3, 8, 4, 1]), iterations=100, seed=1)
    assert (decision.action, decision.options[0].mean) == (5, 1)
    assert {option.action for option in decision.options} == {2, 5, 6, 7}


@pytest.mark.parametrize("interface", ["aec", "parallel"])
def test_a_move_made_at_the_same_time_stays_secret(interface):
    env = classic(interface, "rps-v2", max_cycles=1)
    with pytest.raises(Error, match="move at once"):
        PettingZoo(env)
    game = PettingZoo(env, visible=True)
    game.reset(1), game.step(0)
    assert game.step(1).reward == [-1, 1]  # paper covers rock
    rock, paper = (search(Replay(game, 1, [move]), iterations=60, seed=1) for move in (0, 1))
    assert rock == paper


def test_the_second_of_two_who_move_at_once_expects_the_first_to_choose_well():
    class Matrix(pytest.importorskip("pettingzoo").ParallelEnv):
        """Row 1 is the better against either column, and column 0 is the better against it."""

        possible_agents = ("row", "column")

        def action_space(self, agent):
            return gym.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            self.agents = self.possible_agents
            return dict.fromkeys(self.agents, 0), {}

        def step(self, actions):
            self.agents, won = (), [[0, -10], [1, 2]][actions["row"]][actions["column"]]
            return {}, {"row": won, "column": -won}, {}, {}, {}

    decision = search(Replay(PettingZoo(Matrix(), visible=True), 1, [0]), iterations=2000, seed=1)
    assert (decision.action, decision.options[0].mean) == (0, pytest.approx(-1, abs=0.1))


def test_a_team_earns_what_the_environment_gives_and_a_search_earns_more():
    pytest.importorskip("mpe2")
    example = runpy.run_path(str(EXAMPLES / "pettingzoo_spread.py"))
    team, script = example["spread"](cycles=4), example["nearest_landmark"]
    team.hindsight = True  # all its chance is shown at the start
    env = example["simple_spread_v4"].parallel_env(max_cycles=4)
    (seen, _), expected = env.reset(seed=3), 0
    while env.agents:
        seen, rewards, *_ = env.step({agent: script(agent, seen[agent]) for agent in env.agents})
        expected += sum(rewards.values())

    def total(parts):
        turn, earned = team.reset(3), 0
        while turn.actions:
            turn = team.step(parts.pop(0) if parts else turn.default)
            earned += turn.reward
        return earned

    assert total([]) == pytest.approx(expected)
    assert total(list(search(Replay(team, 3), iterations=60, seed=1).action)) > expected
