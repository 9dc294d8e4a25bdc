import itertools
import random
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from mcts_server import Compiled, Replay, Struct, Turn, load_simulator
from mcts_server.checks import check_simulator
from mcts_server.registry import registry

BUNDLED = [n for n, o in registry().offers["simulator"].items() if "mcts_plugins" in next(iter(o))]


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_simulator_passes(name):
    report = check_simulator(load_simulator(name), runs=3)
    assert (report.problems, report.warnings) == ([], [])
    assert "a search repeats" in report.passed


class Walk:
    def initial_state(self, rng):
        return [0]

    def actions(self, state):
        return ["left", "right"] if len(state) < 5 else []

    def step(self, state, action, rng):
        return [*state, rng.random()], 1.0


def changed(base, **members):
    return type("Changed", (base,), members)()


def appending(self, state, action, rng):
    state.append(1)
    return state, 0.0


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"step": appending}, "step changed the state"),
        ({"observe": lambda _, s, player: random.random()}, "observe"),
        ({"actions": lambda _, s: ["a"] * (len(s) < 3 + 0 * np.random.rand())}, "numpy.random"),
        ({"step": lambda _, s, a, rng: ([*s, Random().random()], 0)}, "two outcomes"),
        ({"step": lambda _, s, a, rng: ([*s, 0], next(COUNTER))}, "two outcomes"),
        ({"initial_state": lambda _, rng: [next(COUNTER)]}, "two states for one seed"),
        ({"step": lambda _, s, a, rng: ([*s, 0], float("nan"))}, "gave nan"),
        ({"step": lambda _, s, a, rng: ([*s, 0], 0, False)}, "step returned"),
        ({"step": lambda _, s, a, rng: 1 / 0}, "test_simulators.py, line"),
        ({"actions": lambda _, s: {"a", "b"}}, "returned a set"),
        ({"actions": lambda _, s: [["a"]]}, "cannot be hashed"),
        ({"actions": lambda _, s: [object()]}, "different lists"),
        ({"actions": lambda _, s: []}, "over at its start"),
        ({"player": lambda _, s: 0}, "step must return one reward a player"),
        ({"default_action": lambda _, s, rng: "up"}, "it gave 'up'"),
        ({"value": lambda _, s: None}, "value gave None"),
        ({"observe": lambda _, s, p: s}, "observation cannot be hashed"),
        ({"observe": lambda _, s, p: len(s), "resample": lambda _, o, rng: [0]}, "resampled world"),
        ({"actions": lambda _, s: [1], "step": lambda _, s, a, rng: (s, 0.0)}, "horizon"),
        ({"step": None}, "is not a simulator"),
    ],
)
def test_faults_of_plain_simulators(members, cause):
    (problem,) = check_simulator(changed(Walk, **members)).problems
    assert cause in problem.cause
    assert problem.fix


def test_a_sound_simulator_passes():
    assert check_simulator(Walk()).ok


class Counter(Compiled):
    labels = ("a", "b")

    def __init__(self, count, writes):
        self.count, self.writes, self.tally = count, writes, np.zeros(1)
        self.blank = Struct(steps=0)

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        for action in range(self.count):
            out[action] = action
        return self.count if state.steps < 3 else 0

    def apply(self, state, action, rng):
        state.steps += 1
        self.tally[0] += self.writes
        return 0.0


@pytest.mark.parametrize(
    ("count", "writes", "cause"), [(3, 0, "max_actions"), (2, 1, "self.tally")]
)
def test_faults_of_compiled_simulators(count, writes, cause):
    (problem,) = check_simulator(Counter(count, writes)).problems
    assert cause in problem.cause


class Coins:
    """Three flips to call, after a bias that is drawn at the start and never shown."""

    def reset(self, seed):
        self.left = 3
        Coins.reseed(self, seed)
        return Turn([0, 1], 0.0, "start", 0)

    def reseed(self, seed):
        self.rng = Random(seed)
        self.bias = self.rng.random()

    def step(self, action):
        self.left -= 1
        won = action == (self.rng.random() < self.bias)
        return Turn([0, 1] if self.left else [], float(won), won, 0)


def new_stream(self, seed):
    self.rng = Random(seed)


def by_count_of_runs(self, seed):
    self.runs = getattr(self, "runs", 0) + 1
    return Coins.reset(self, self.runs)


def by_earlier_seeds(self, seed):
    """It repeats at once, but not after a run on another seed."""
    self.seeds = getattr(self, "seeds", set()) | {seed}
    return Coins.reset(self, seed + len(self.seeds))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"reseed": lambda self, seed: None}, "reseed never changed what followed"),
        ({"reseed": lambda self, seed: new_stream(self, None)}, "and then"),
        ({"reset": by_count_of_runs}, "does not repeat itself: at step"),
        ({"reset": by_earlier_seeds}, "two runs differed, with one seed and the same decisions"),
        ({"step": lambda self, action: ([], 0.0)}, "gave ([], 0.0), which is not a Turn"),
        ({"step": lambda self, action: Turn([], 0.0, {1, 2})}, "not JSON"),
        ({"step": lambda self, action: Turn([1], 0.0, None, 2)}, "is not among"),
    ],
)
def test_faults_of_restartable_simulators(members, cause):
    (problem,) = check_simulator(changed(Coins, **members)).problems
    assert cause in problem.cause


def test_a_secret_that_outlives_reseed_gets_a_warning():
    report = check_simulator(Replay(Coins(), seed=1))
    assert (report.kind, report.problems, report.warnings) == ("restartable simulator", [], [])
    (warning,) = check_simulator(changed(Coins, reseed=new_stream)).warnings
    assert "can exploit what the first seed fixed" in warning.cause


def test_an_event_driven_simulator_with_nothing_to_match_gets_a_warning():
    class Blind:
        def run(self, seed, decider):
            return float(sum(decider.choose(Turn([0, 1])) for _ in range(3)))

    report = check_simulator(Blind())
    assert report.ok
    assert "only the first decision" in report.warnings[0].cause


def test_a_game_whose_players_see_nothing_gets_a_warning():
    class Pennies:
        def reset(self, seed):
            self.first = None
            return Turn([0, 1], player=0)

        def step(self, side):
            if self.first is None:
                self.first = side
                return Turn([0, 1], [0, 0], player=1)
            return Turn([], [side != self.first, side == self.first])

        def reseed(self, seed):
            pass

    assert any("taken to see nothing" in w.cause for w in check_simulator(Pennies()).warnings)


class Counting:
    def initial_state(self, rng):
        return 0

    def actions(self, state):
        return [1, 2] if state < 3 else []

    def step(self, state, action, rng):
        return state + action, 1.0

    def measures(self, state):
        return {"total": state}


@pytest.mark.parametrize(
    ("base", "members", "cause"),
    [
        (Counting, {"return_range": (0, 1)}, "outside its range of 0 to 1"),
        (Counting, {"return_range": (10, 0)}, "must be (least, most)"),
        (Counting, {"measure_ranges": {"total": (0, 3)}}, "total was 4"),
        (Counting, {"measure_ranges": {"totl": (0, 4)}}, "no run reported 'totl'"),
        (Coins, {"return_range": (100, 101)}, "outside its range of 100 to 101"),
    ],
)
def test_a_wrong_range_is_found(base, members, cause):
    report = check_simulator(changed(base, **members))
    (finding,) = report.problems + report.warnings
    assert cause in finding.cause


def test_a_range_is_tested_under_the_script_too():
    def step(state, action, rng):
        return (state + 1, 5.0 * (state == 11)) if action == "on" else (99, 0.0)

    model = SimpleNamespace(
        initial_state=lambda rng: 0,
        actions=lambda state: ["on", "off"] * (state < 12),
        step=step,
        default_action=lambda state, rng: "on",
        return_range=(0, 1),
    )
    (problem,) = check_simulator(model).problems
    assert problem.cause == "return was 5, outside its range of 0 to 1"


class Guess:
    """Player 0 hides left or right, and player 1 guesses."""

    players = 2

    def reset(self, seed):
        self.place = None
        return Turn(["left", "right"], [0, 0], observation="start")

    def step(self, action):
        if self.place is None:
            self.place = action
            return Turn(["left", "right"], [0, 0], observation="nothing", player=1)
        return Turn([], [action != self.place, action == self.place])


@pytest.mark.parametrize("redraws", [None, False, True])
def test_a_secret_move_that_a_search_would_know_is_found(redraws):
    def reseed(game, seed):
        if redraws and game.place:
            game.place = Random(seed).choice(["left", "right"])

    game = Guess() if redraws is None else changed(Guess, reseed=reseed)
    warned = {warning.check for warning in check_simulator(game).warnings}
    assert ("a secret move stays secret" in warned) == (not redraws)
