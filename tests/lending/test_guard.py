"""A plain search is refused if it would know its future, and only then."""

import math
from functools import partial
from random import Random

import pytest

from mcts_server import Advisor, Program, Replay, SimulatorError, Turn, limits, search
from mcts_server.analysis import play
from mcts_server.checks import check_simulator
from mcts_server.lending import guard
from tests.lending.models import Guessing, Looping
from tests.lending.programs.harness import Shop, command

refused = partial(pytest.raises, SimulatorError, match="would know its future")


class Bet:
    """Take 0.6, or toss a coin for 1. `reseed` replaces only the generators that it `heeds`."""

    def __init__(self, heeds=("coin", "noise"), noise=0.0, rounds=1, default="sure"):
        self.heeds, self.noise, self.rounds, self.default = heeds, noise, rounds, default

    def reset(self, seed):
        self.rngs, self.left = {"coin": Random(seed), "noise": Random(seed + 1)}, self.rounds
        return Turn(["sure", "coin"], default=self.default)

    def step(self, action):
        self.left -= 1
        won = 0.6 if action == "sure" else self.rngs["coin"].randrange(2)
        reward = won + self.noise * self.rngs["noise"].random()
        return Turn(["sure", "coin"] * bool(self.left), reward, reward, self.default)

    def reseed(self, seed):
        for name in self.heeds:
            self.rngs[name] = Random(f"{name} {seed}")


class SavedBet(Bet):
    def snapshot(self):
        return self.left, {name: rng.getstate() for name, rng in self.rngs.items()}

    def restore(self, snapshot):
        self.left, states = snapshot
        for name, state in states.items():
            self.rngs[name].setstate(state)


class Priced(Bet):
    """A real price is drawn at the start, and shown. The coin is `tossed`, or else pays it."""

    def __init__(self, tossed):
        super().__init__(heeds=())
        self.tossed = tossed

    def reset(self, seed):
        turn, self.price = super().reset(seed), self.rngs["noise"].random()
        return turn._replace(observation=self.price)

    def step(self, action):
        return super().step(action) if self.tossed else Turn([], self.price * (action == "coin"))


class AsBatch(Program):
    """A model in this process, which is lent as a batch program is, and counts its launches."""

    def __init__(self, model):
        self.batch, self.launches, self._model = True, 0, model
        self.step, self.reseed = model.step, model.reseed

    def expect(self, *_):
        pass

    def reset(self, seed):
        self.launches += 1
        return self._model.reset(seed)


both_ways = pytest.mark.parametrize("lent", [lambda model: model, AsBatch], ids=["steps", "batch"])


@both_ways
@pytest.mark.parametrize("default", ["sure", "coin"])
@pytest.mark.parametrize("past", [0, 9])
def test_a_model_that_ignores_reseed_is_refused(lent, default, past):
    for seed in range(10):
        model = lent(Bet(heeds=(), rounds=past + 1, default=default))
        with refused():
            search(Replay(model, seed, ["coin"] * past), iterations=100, seed=seed)


@pytest.mark.parametrize("dress", [lambda model: model, Looping])
@pytest.mark.parametrize("kind", [Bet, SavedBet])
def test_a_model_that_reseeds_one_generator_of_two_is_refused(kind, dress):
    model = dress(kind(heeds=["noise"], noise=0.1, rounds=3))
    for _ in range(2):
        with refused():
            search(Replay(model, 1, ["coin"]), iterations=10)
    assert search(Replay(model, 1, hindsight=True), iterations=10).futures == "hindsight"
    model.reseed = None
    assert search(Replay(model, 1), iterations=10).futures == "matching seeds"


@pytest.fixture
def in_full(monkeypatch):
    monkeypatch.setattr(limits, "LEAK_TEST_SECONDS", 60)


@both_ways
@pytest.mark.parametrize("tossed", [False, True])
def test_a_model_that_only_its_first_seed_changes_is_refused(lent, tossed):
    for seed in range(3):
        with pytest.raises(SimulatorError, match="hindsight=True"):
            search(Replay(lent(Priced(tossed)), seed), iterations=100)


def test_a_model_may_say_that_all_its_chance_is_shown_at_the_start():
    model = Priced(tossed=False)
    assert "hindsight=True" in check_simulator(model, runs=3).problems[0].fix
    with refused():
        play(model, episodes=2, iterations=10)
    model.hindsight = True
    assert check_simulator(model, runs=3).ok
    assert play(model, episodes=2, iterations=10).count == 2
    decision = search(Replay(model, 1), iterations=10)
    assert (decision.action, decision.futures) == ("coin", "hindsight")


@pytest.mark.parametrize(("rounds", "chance"), [(1, 0.005), (300, 1)], ids=["rare", "late"])
def test_chance_that_is_rare_or_late_is_enough(in_full, monkeypatch, rounds, chance):
    class Quiet(Bet):
        horizon = 3

        def reset(self, seed):
            return super().reset(seed)._replace(observation=seed)

        def step(self, action):
            self.left -= 1
            lost = (
                not self.left and chance * self.rngs["coin"].random() > self.rngs["noise"].random()
            )
            return Turn(["sure", "coin"] * bool(self.left), -lost)

    monkeypatch.setattr(guard, "_DEARER", math.inf)
    assert search(Replay(Quiet(rounds=rounds), 1), iterations=10).futures == "reseeded"


def test_a_secret_move_is_enough_for_reseed_to_draw():
    class Pennies:
        def reset(self, seed):
            self.hidden = None
            return Turn([0, 1], [0, 0], seed)

        def step(self, side):
            if self.hidden is None:
                self.hidden = side
                return Turn([0, 1], [0, 0], player=1)
            return Turn([], [side != self.hidden, side == self.hidden])

        def reseed(self, seed):
            self.hidden = None if self.hidden is None else Random(seed).randrange(2)

    assert search(Replay(Pennies(), 1), iterations=10).futures == "reseeded"


class Fuelled(Guessing):
    """The reading beside the coin is one of a thousand."""

    def reset(self, seed):
        return super().reset(seed)._replace(observation=self.rng.randrange(1000))


class Deep(Guessing):
    """Only the eighth step onwards in a row meets the coin."""

    def reset(self, seed):
        self.depth, _ = 0, super().reset(seed)
        return Turn(["back", "on"], default="back")

    def step(self, action):
        self.depth += 1
        if action == "on" and self.depth < 8:
            return Turn(["back", "on"], default="back")
        return Turn([], self.coin if action == "on" else self.rng.random())


@pytest.mark.parametrize("kind", [Guessing, Fuelled, Deep])
def test_a_quick_model_is_tested_in_full(in_full, kind):
    with refused():
        search(Replay(kind(redraws=False), 1), iterations=10)
    assert search(Replay(kind(redraws=True), 1), iterations=10).futures == "reseeded"


def test_runs_that_differ_only_in_their_clocks_are_no_twins():
    class Timed(Bet):
        def reset(self, seed):
            turn, self.now = super().reset(seed), seed % 5
            return turn._replace(time=self.now)

        def step(self, action):
            return Turn([], self.now * (action == "coin") + self.rngs["noise"].random())

    assert search(Replay(Timed(), 3), iterations=10).action == "coin"


@pytest.mark.parametrize("past", [0, 2])
def test_a_sound_batch_program_takes_at_most_ten_more_launches_with_chance_or_without(past):
    class Certain(Bet):
        def step(self, action):
            return super().step("sure")

    for seed in range(10):
        for kind in Bet, Certain:
            program, history = AsBatch(kind(rounds=3)), ["sure"] * past
            decision = search(Replay(program, seed, history), iterations=100, seed=seed)
            assert program.launches <= 110
            replay = Replay(kind(rounds=3), seed, history, decisions=1)
            assert decision == search(replay, iterations=100, seed=seed)


def test_a_test_that_ran_out_of_time_does_not_clear_a_model(monkeypatch):
    model = Bet(heeds=())
    with monkeypatch.context() as patch:
        patch.setattr(guard, "_SHARE", -1)
        assert search(Replay(model, 1), seconds=0.01).iterations
    with refused():
        search(Replay(model, 1), iterations=10)


def test_an_advisor_may_have_hindsight():
    with Advisor(partial(Priced, False), 1, copies=1, hindsight=True, iterations=10) as advisor:
        assert advisor.choose(Priced(False).reset(1)) == "coin"


def test_an_advisor_refuses_a_program_that_ignores_reseed():
    make = partial(Program, command(deaf=1), batch=True)
    with Advisor(make, 7, copies=1) as advisor, refused():
        advisor.choose(Shop().reset(7))
