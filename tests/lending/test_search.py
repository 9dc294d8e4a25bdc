import itertools
from random import Random

import pytest

from mcts_server import Error, Replay, Turn, search
from mcts_server.engine.playouts import playouts
from mcts_server.options import ALGORITHMS
from mcts_server.simulators.environment import environment


class Gamble:
    """At each decision, a sure 0.6 or a fair coin for 0 or 1."""

    def __init__(self, decisions=1, default=None):
        self.decisions, self.default = decisions, default

    def reset(self, seed):
        self.rng, self.made = Random(seed), 0
        return Turn(["sure", "coin"], observation=0, default=self.default)

    def step(self, action):
        self.made += 1
        reward = 0.6 if action == "sure" else float(self.rng.random() < 0.5)
        return Turn(["sure", "coin"] * (self.made < self.decisions), reward, reward, self.default)


class Reseeding(Gamble):
    def reseed(self, seed):
        self.rng.seed(seed)


class Events:
    """A `Reseeding` that owns its event loop, and guards it as real ones do."""

    def __init__(self, decisions):
        self.inner = Reseeding(decisions)
        self.reseed = self.inner.reseed

    def run(self, seed, decider):
        turn = self.inner.reset(seed)
        while turn.actions:
            try:
                turn = self.inner.step(decider.choose(turn))
            except Exception:
                continue
        return turn.reward


class Call:
    """A coin is flipped in view and then called, with actions that are lists."""

    def reset(self, seed):
        self.rng = Random(seed)
        return Turn([["flip"], ["pass"]])

    def step(self, action):
        if action == ["flip"]:
            self.coin = self.rng.randrange(2)
            return Turn([[0], [1]], observation={"coin": self.coin})
        return Turn([], 0.6 if action == ["pass"] else float(action == [self.coin]))


@pytest.mark.parametrize(("kind", "futures"), [(Gamble, "matching seeds"), (Reseeding, "reseeded")])
@pytest.mark.parametrize("history", [[], ["sure", "sure", "coin", "sure", "coin"] * 2])
def test_the_seeds_future_is_exploited_only_on_request(kind, futures, history):
    wins = set()
    for seed in range(8):
        world = kind(len(history) + 1)
        decision = search(Replay(world, seed, history), iterations=500, seed=seed)
        assert (decision.action, decision.futures) == ("sure", futures)
        won = world.step("coin").reward == 1  # the search left it at the point searched
        knowing = search(Replay(world, seed, history, hindsight=True), iterations=20, seed=1)
        assert (knowing.action, knowing.futures) == ("coin" if won else "sure", "hindsight")
        wins.add(won)
    assert wins == {True, False}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_plans_follow_observations(algorithm):
    decision = search(Replay(Call(), 1), algorithm=algorithm, iterations=6000, k=8, seed=1)
    assert decision.action == (["pass"] if algorithm == "uct" else ["flip"])
    assert sum(option.visits for option in decision.options) == 6000


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_result_depends_on_neither_timing_copies_nor_style(algorithm):
    timed = search(Replay(Reseeding(5), 3, ["coin"]), algorithm=algorithm, seconds=0.03)
    options = {"algorithm": algorithm, "iterations": timed.iterations, "seed": timed.seed}
    assert search(Replay(Reseeding(5), 3, ["coin"], copies=[Reseeding(5)]), **options) == timed
    assert search(Replay(Events(5), 3, ["coin"]), **options) == timed


def test_matching_seeds_do_not_give_away_what_another_player_saw():
    class Guess:
        def reset(self, seed):
            self.card = Random(seed).randrange(2)
            return Turn(["look"], observation=self.card, player=1)

        def step(self, action):
            return Turn([0, 1]) if action == "look" else Turn([], [action == self.card, 0])

    decision = search(Replay(Guess(), 1, ["look"]), iterations=400, seed=1)
    assert decision.options[0].mean == pytest.approx(0.5, abs=0.1)


def test_later_decisions_are_left_to_the_script():
    world = Reseeding(4, default="coin")
    near = search(Replay(world, 1, decisions=1), iterations=3000, seed=1).options[0]
    assert near.mean == pytest.approx(0.6 + 3 * 0.5, abs=0.05)
    assert search(Replay(world, 1), iterations=30_000, seed=1).options[0].mean > near.mean + 0.1


@pytest.mark.parametrize("algorithm", ["kspo", "ispo"])
def test_ties_among_pruned_actions_do_not_end_a_search(algorithm):
    class Tied(Reseeding):
        def reset(self, seed):
            return super().reset(seed)._replace(actions=["sure", "coin", "x", "y"], priors=[1] * 4)

    for seed in range(5):
        decision = search(Replay(Tied(), 1), algorithm=algorithm, prune=2, iterations=50, seed=seed)
        assert (decision.iterations, len(decision.options)) == (50, 2)


def test_discount_and_horizon():
    world = Reseeding(10**9, default="sure")
    world.discount, world.horizon = 0.5, 3
    assert search(Replay(world, 1), iterations=50, seed=1).options[0].mean == pytest.approx(
        1.05, abs=0.01
    )


def test_playouts_are_paired():
    world = environment(Replay(Reseeding(3, default="coin"), 1))
    scripted, coin = (
        playouts(world, range(2000), state=world.given_state, first=first).returns
        for first in ([], ["coin"])
    )
    assert (scripted == coin).all()
    assert coin.mean() == pytest.approx(1.5, abs=0.06)


def altered(change, kind=Gamble):
    class Altered(kind):
        def reset(self, seed):
            return change(self, super().reset(seed))

        def step(self, action):
            return change(self, super().step(action))

    return Altered(5)


def test_a_simulator_that_does_not_repeat_itself_names_the_step():
    count = itertools.count()
    stray = altered(lambda s, turn: turn._replace(reward=next(count)) if s.made == 2 else turn)
    for history in ([], ["sure"] * 3):
        with pytest.raises(Error, match=r"at step 2, .* reward"):
            search(Replay(stray, 1, history))
    late = altered(lambda s, turn: turn._replace(observation=next(count) > 99), Reseeding)
    with pytest.raises(Error, match="does not repeat itself"):
        search(Replay(late, 1, ["sure"]))


@pytest.mark.parametrize(
    ("change", "history", "message"),
    [
        (lambda s, t: t._replace(observation=None), ["sure"], "no observations"),
        (lambda s, t: t._replace(observation=s.rng.random()), ["sure"], "too few seeds"),
        (lambda s, t: t, ["sure", "dice"], "step 1 of the history is 'dice'"),
        (lambda s, t: t, ["sure"] * 5, "already over"),
        (lambda s, t: t, ["sure"] * 6, "the run is over"),
        (lambda s, t: t._replace(reward=float("nan")), [], "not a finite number"),
        (lambda s, t: t._replace(default="dice"), [], "default 'dice'"),
        (lambda s, t: tuple(t), [], "not a Turn"),
    ],
)
def test_refusals(change, history, message):
    with pytest.raises(Error, match=message):
        search(Replay(altered(change), 1, history))
