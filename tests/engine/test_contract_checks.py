"""An author's slip gives the right answer or an error that names it, and harms nothing."""

import random
import threading

import numpy as np
import pytest
from numba import njit

from mcts_server import Compiled, Error, Planner, Struct, search
from mcts_server.analysis import play
from tests.engine.test_cases import sim


@njit
def compiled_draw():
    return np.random.random()


@njit
def compiled_seed(seed):
    np.random.seed(seed)


def seed_all(seed):
    random.seed(seed), np.random.seed(seed), compiled_seed(seed)


def gamble(draw, depth=0):
    """One time in ten, a risk at this depth costs 20. Otherwise it earns 1."""

    def step(state, action, rng):
        return state + 1, (action == "risk") * (-20.0 if state == depth and draw() < 0.1 else 1.0)

    return sim(lambda s: ["safe", "risk"] * (s < 4), step)


every_generator = pytest.mark.parametrize("draw", [random.random, np.random.random, compiled_draw])


@every_generator
@pytest.mark.parametrize("depth", [0, 3])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_global_generator_is_seeded_by_the_search_and_put_back(draw, depth, threads):
    decisions = []
    for seed in 1, 2:
        seed_all(seed)
        decisions.append(search(gamble(draw, depth), seed=1, iterations=2000, threads=threads))
        after = draw()
        seed_all(seed)
        assert after == draw()
    assert decisions[0] == decisions[1]
    assert decisions[0].action == ("risk" if depth else "safe")
    assert decisions[0].options[0].mean == pytest.approx(3, abs=0.3)


@every_generator
def test_episodes_on_a_global_generator_repeat_and_meet_the_same_luck(draw):
    model = gamble(draw)
    model.policies = {
        "bold": lambda state, rng: "risk",
        "tired": lambda state, rng: "safe" if state == 3 else "risk",
    }
    bold, again, tired = (play(model, p, episodes=400, seed=1) for p in ("bold", "bold", "tired"))
    assert bold == again
    assert bold.low < 4 - 0.1 * 21 < bold.high
    assert tired.mean == pytest.approx(bold.mean - 1)


@pytest.fixture
def idle_thread():
    """A notebook always has some, which makes it harder to tell who has drawn."""
    stop = threading.Event()
    threading.Thread(target=stop.wait).start()
    yield
    stop.set()


@every_generator
def test_episodes_repeat_although_only_a_long_run_draws(draw, idle_thread):
    def step(state, action, rng):
        return state + 1 if action == "on" else 99, draw() if state == 20 else rng.random()

    model = sim(lambda s: ["on", "off"] * (s <= 20), step, policies={"bold": lambda s, rng: "on"})
    outcomes = []
    for seed in 1, 2:
        seed_all(seed)
        outcomes.append(play(model, "bold", episodes=20, seed=1))
        after = draw()
        seed_all(seed)
        assert after == draw()
    assert outcomes[0] == outcomes[1]


def test_a_belief_on_a_global_generator_repeats():
    def believed():
        walk = sim(lambda s: "a", lambda s, a, rng: (s + random.random(), 0), horizon=3)
        walk.observe = lambda state, player: None
        planner = Planner(walk, particles=50, seed=1)
        planner.update("a", None)
        return planner.worlds

    assert believed() == believed()
    assert len(set(believed())) == 50


@pytest.mark.parametrize("drawer", ["step", "script"])
def test_a_simulators_global_draw_is_seeded_while_another_thread_idles(drawer, idle_thread):
    def step(state, action, rng):
        return state + 1, random.random() if (drawer, state) == ("step", 2) else action == "a"

    def script(state, rng):
        return random.choice("ab") if drawer == "script" else "a"

    world = sim(lambda s: "ab" * (s < 3), step, default_action=script)
    first, second = (search(world, seed=1, iterations=10) for _ in "12")
    assert first == second
    assert not first.exact


def test_a_global_draw_that_no_seed_can_govern_is_refused():
    world = gamble(lambda: 1)
    world.actions = lambda state: ["safe"] * (random.random() < 0.5 or not state)
    with pytest.raises(Error, match="given no rng"):
        search(world, seed=1)


class Careless(Compiled):
    labels = ("safe", "risk")

    def __init__(self):
        self.blank = Struct(over=False)

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        out[0], out[1] = 0, 1
        return 0 if state.over else 2

    def apply(self, state, action, rng):
        state.over = True
        return 0.2 if action == 0 else 1.0 - 200.0 * (np.random.random() < 0.01)


def test_a_global_generator_in_compiled_code_is_refused():
    with pytest.raises(Error, match="global generator"):
        search(Careless(), seed=1)


def test_another_threads_draws_are_not_the_simulators():
    stop = threading.Event()

    def draw():
        while not stop.wait(0.001):
            random.random()

    other = threading.Thread(target=draw)
    other.start()
    try:
        world = sim(lambda s: (0, 1) * (s < 9), lambda s, a, rng: (s + 1, a + rng.random()))
        assert search(world, seed=1).action == 1
    finally:
        stop.set()
        other.join()


def test_a_generator_of_its_own_is_never_taken_for_certainty():
    def step(state, action, rng):
        return 1, 0.2 if action == "safe" else -200.0 if bet.rng.random() < 0.01 else 1.0

    bet = sim(lambda s: () if s else ("safe", "risk"), step, rng=random.Random(1))
    decision = search(bet, seed=1)
    assert (decision.action, decision.exact) == ("safe", False)


@pytest.mark.parametrize("shallow_copy", [False, True])
def test_a_step_that_changes_its_argument_is_refused(shallow_copy):
    def step(state, take, rng):
        state = dict(state) if shallow_copy else state
        state["piles"][0] -= take
        return state, 1.0

    world = sim(lambda s: [n for n in (1, 2) if n <= s["piles"][0]], step)
    mine = {"piles": [10]}
    with pytest.raises(Error, match="step changed the state"):
        search(world, state=mine, seed=1)
    assert mine == {"piles": [10]}


def test_a_wide_joint_action_whose_step_changes_its_argument_is_refused():
    def step(state, action, rng):
        state.append(action)
        return state, 0.0

    world = sim(lambda s: range(9 * (len(s) < 9)), step, pending=lambda s: 0 < len(s) < 9)
    mine = []
    with pytest.raises(Error, match="step changed the state"):
        search(world, state=mine)
    assert mine == []


def test_a_change_that_only_one_rare_action_makes_is_refused():
    def step(state, action, rng):
        if action == 77:
            state[1].append(0)
        return [state[0] + 1, state[1]], 0.0

    with pytest.raises(Error, match="step changed the state"):
        search(sim(lambda s: range(99 * (s[0] < 2)), step, lambda rng: [0, []]), iterations=200)


class Move:
    pass


def test_actions_without_equality():
    fresh = sim(lambda s: [] if s else [Move(), Move()], lambda s, a, rng: (1, 0.0))
    with pytest.raises(Error, match="not equal"):
        search(fresh)
    moves = Move(), Move()
    kept = sim(lambda s: [] if s else moves, lambda s, a, rng: (1, float(a is moves[1])))
    assert search(kept).action is moves[1]


@pytest.mark.parametrize("actions", [{0: "hold", 1: "fire"}, {0, 1}])
def test_actions_in_a_dict_or_set(actions):
    with pytest.raises(Error, match="Return a list"):
        search(sim(lambda s: () if s else actions, lambda s, a, rng: (1, 0.0)))


@pytest.mark.parametrize("members", [{}, {"player": lambda s: 0}])
def test_rewards_in_a_dict(members):
    with pytest.raises(Error, match="is a dict"):
        search(sim(lambda s: () if s else "a", lambda s, a, rng: (1, {0: 5, 1: 7}), **members))


def test_actions_with_equal_hashes_are_told_apart():
    def step(state, action, rng):
        assert action in actions(state)
        return (rng.choice([-1, -2]), 0.0) if state == 0 else (9, float(action == (state, 0)))

    def actions(state):
        return ["go"] if state == 0 else [(state, 0), "pass"] * (state != 9)

    decision = search(sim(actions, step), algorithm="uct", iterations=500, seed=1)
    assert {o.action for o in decision.tree.after("go").options} == {(-1, 0), (-2, 0), "pass"}


def test_equal_dicts_in_another_order_are_one_state():
    def step(state, action, rng):
        return state | {action: 1}, 0.0

    world = sim(lambda s: [a for a in "abc" if a not in s], step, lambda rng: {})
    assert search(world, seed=1).nodes == 7 + 12  # the sets short of all three, and their actions
