import math
import pickle

import numpy as np
import pytest

from mcts_server import Compiled, InputError, LimitError, Rng, SimulatorError, Struct, search
from mcts_server.engine.playouts import playouts
from mcts_server.learning import load_model, train


class Walk:
    """Sutton's random walk over five states, whose values are 1/6 to 5/6."""

    def __init__(self, prize=1.0):
        self.prize = prize

    def initial_state(self, rng):
        return 3

    def actions(self, state):
        return ["go"] if 0 < state < 6 else []

    def step(self, state, action, rng):
        state += 1 if rng.random() < 0.5 else -1
        return state, self.prize * (state == 6)

    def features(self, state):
        return [state == place for place in range(1, 6)]


class Nim:
    """Take one or two; whoever takes the last wins. A multiple of three is lost."""

    def initial_state(self, rng):
        return rng.choice([4, 5, 7]), 0

    def player(self, state):
        return state[1]

    def actions(self, state):
        return [1, 2][: state[0]]

    def step(self, state, action, rng):
        left, player = state[0] - action, state[1]
        return (left, 1 - player), tuple(float(not left and p == player) for p in (0, 1))

    def features(self, state):
        return np.eye(16)[2 * state[0] + state[1]]


class CompiledNim(Compiled):
    labels, players, feature_count = (1, 2), 2, 16
    blank = Struct(left=0, turn=0)

    def start(self, state, rng):
        state.left = (4, 5, 7)[rng.randrange(3)]

    def mover(self, state):
        return state.turn

    def legal(self, state, out):
        out[0], out[1] = 0, 1
        return min(state.left, 2)

    def apply(self, state, action, rng):
        state.left -= action + 1
        state.turn = 1 - state.turn
        return 1.0 * (state.left == 0) * state.turn, 1.0 * (state.left == 0) * (1 - state.turn)

    def encode(self, state, out):
        out[2 * state.left + state.turn] = 1


class Coin:
    """Call a hidden coin for ±1, or pass for 0.2. Only a cheat would call."""

    def initial_state(self, rng):
        return rng.choice(["heads", "tails"])

    def actions(self, state):
        return ["heads", "tails", "pass"] if state else []

    def step(self, state, action, rng):
        return None, 0.2 if action == "pass" else 1.0 if action == state else -1.0

    def observe(self, state, player):
        return state is None

    def features(self, state):
        return [state == "heads"]


class RedrawnCoin(Coin):
    def resample(self, observation, rng):
        return self.initial_state(rng)


class Treadmill:
    def initial_state(self, rng):
        return 0

    def actions(self, state):
        return ["run"]

    def step(self, state, action, rng):
        return 0, 1.0

    def features(self, state):
        return [1.0]


@pytest.mark.parametrize("prize", [1.0, -1e6, 1e-6])
def test_it_learns_the_values_of_suttons_walk_in_any_units(prize):
    valued = train(Walk(prize), episodes=1500, seed=1).attach(Walk(prize))
    values = [valued.value(state) / prize for state in range(1, 6)]
    assert values == pytest.approx(np.arange(1, 6) / 6, abs=0.05)


def test_the_memos_network_learns_them_too():
    model = train(Walk(), network="memo", bounds=(0, 1), episodes=3000, seed=1)
    assert model.net.widths.tolist() == [5, 100, 1]
    assert (model.settings.trace_decay, model.settings.rate) == (0.7, 0.02)
    values = [model.attach(Walk()).value(state) for state in range(1, 6)]
    assert values == pytest.approx(np.arange(1, 6) / 6, abs=0.12)


@pytest.mark.parametrize("sim", [Nim(), CompiledNim()], ids=["plain", "compiled"])
def test_self_play_solves_nim(sim):
    model = train(sim, episodes=800, seed=1)
    assert model.teacher.mean < 0.8
    assert model.curve[-1].mean == 1
    valued = model.attach(sim)
    assert valued.value(valued.initial_state(Rng(1))) == pytest.approx((1, 0), abs=0.1)
    assert (playouts(valued, range(30), policy="learned").returns == (1, 0)).all()
    assert playouts(valued, range(30), policy="scripted").returns[:, 0].mean() < 1


def test_a_search_takes_its_leaf_values_from_the_model():
    valued = pickle.loads(pickle.dumps(train(Nim(), episodes=800, seed=1).attach(Nim())))
    decision = search(valued, state=(7, 0), algorithm="uct", iterations=2, seed=1)
    assert [(option.action, option.mean) for option in decision.options] == [
        (taken, valued.value((7 - taken, 1))[0]) for taken in (1, 2)
    ]


def test_the_learned_policy_does_not_use_what_is_hidden():
    valued = train(RedrawnCoin(), episodes=20, seed=1).attach(RedrawnCoin())
    assert playouts(valued, range(50), policy="learned").returns == pytest.approx(0.2)


def test_with_no_way_to_redraw_it_learns_the_teachers_value_and_will_not_play():
    sim = Coin()
    sim.default_action = lambda state, rng: "heads"
    model = train(sim, episodes=1000, seed=1)
    valued = model.attach(sim)
    assert [valued.value(side) for side in ("heads", "tails")] == pytest.approx([1, -1], abs=0.05)
    assert search(valued, iterations=300, seed=1).action == "pass"
    assert "cannot play alone" in model.summary()
    with pytest.raises(SimulatorError, match="only by cheating"):
        playouts(valued, [1], policy="learned")


def test_a_discounted_run_that_never_ends_has_its_geometric_value():
    sim = Treadmill()
    sim.discount = 0.5
    assert train(sim, episodes=100, seed=1).attach(sim).value(0) == pytest.approx(2, abs=0.02)


def test_a_run_that_never_ends_needs_a_horizon(monkeypatch):
    monkeypatch.setattr("mcts_server.limits.STEPS", 500)
    with pytest.raises(SimulatorError, match="horizon"):
        train(Treadmill())


def test_a_seed_fixes_the_model_and_a_break_changes_nothing(tmp_path):
    whole = train(Nim(), episodes=200, seed=2**64 - 1)
    path = tmp_path / "model.json"
    train(
        Nim(),
        episodes=200,
        seed=2**64 - 1,
        save=lambda model: model.save(path),
        watch=lambda progress: progress.done >= 80,
    )
    half = load_model(path)
    assert train(Nim(), resume=half).digest == whole.digest
    assert half.episodes == 80
    assert train(Nim(), resume=half, episodes=230).episodes == 230
    assert (train(Nim(), episodes=200, seed=3).net.weights != whole.net.weights).any()
    with pytest.raises(InputError, match="only episodes can change"):
        train(Nim(), resume=half, rate=0.5)
    with pytest.raises(InputError, match="80 episodes already"):
        train(Nim(), resume=half, episodes=50)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        (lambda state: [1, math.nan], "feature 1 is nan"),
        (lambda state: [1] * state, "3 numbers in every state"),
        (lambda state: "wide", "a sequence of numbers"),
        (lambda state: [], "at least one number"),
    ],
)
def test_bad_features_are_named(features, cause):
    sim = Walk()
    sim.features = features
    with pytest.raises(SimulatorError, match=cause):
        train(sim, seed=1)


def test_a_reward_that_is_not_finite_is_refused():
    with pytest.raises(SimulatorError, match="not a finite number"):
        train(Walk(math.inf), seed=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"episodes": 0}, "episodes must be a whole number"),
        ({"episodez": 5}, "Did you mean 'episodes'"),
        ({"trace_decay": 1.5}, "trace_decay must be"),
        ({"rate": math.nan}, "rate must be"),
        ({"network": "deep"}, "unknown network"),
        ({"teacher": "sage"}, "unknown teacher"),
        ({"hidden": (0,)}, "a hidden layer must be"),
        ({"bounds": (1, 0)}, "bounds must be"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        train(Walk(), **settings)


def test_a_huge_network_is_refused_before_it_is_made():
    with pytest.raises(LimitError, match="over the limit"):
        train(Walk(), hidden=(10**6, 10**6))
