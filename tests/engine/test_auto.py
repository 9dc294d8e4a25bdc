"""The default search on problems that mislead one, against exact answers."""

import itertools
import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.search import games, problems, traps
from mcts_server import Planner, load_simulator, search
from mcts_server.engine.nodes import LISTED
from tests.engine.test_cases import sim
from tests.engine.test_exact import minimax


@pytest.mark.parametrize("family", traps.FAMILIES)
def test_first_actions_are_right(family):
    found = enumerate(traps.instances(family, 10, first=5000))
    assert sum(search(problem, seed=seed).action in right for seed, (problem, right) in found) >= 9


@given(st.integers(0, 10**6), st.sampled_from([1.0, 0.8]))
def test_a_deterministic_problem_is_solved(seed, discount):
    problem = problems.garnet(seed, states=12, outcomes=1, horizon=6)
    problem = problems.Tabular(problem.opening, problem.moves.round(), problem.gains, 6)
    problem.discount = discount
    decision, values = search(problem, seed=seed), problem.action_values()
    assert decision.exact
    assert decision.iterations < 1000
    assert {o.action: o.mean for o in decision.options} == pytest.approx(dict(enumerate(values)))
    assert decision.best[0] == pytest.approx(values.max())
    assert search(problem, seed=seed, iterations=decision.iterations) == decision


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("moves", [(4, 1), (0, 4, 8), (0, 1, 2), (1, 0, 3, 4)])
def test_a_game_position_is_solved(moves, threads):
    plain, state = games.TicTacToe(), games.TicTacToe().initial_state(None)
    for move in moves:
        state, _ = plain.step(state, move, None)
    values, options = minimax(state), {"seed": 1, "threads": threads}
    compiled = load_simulator("tic_tac_toe", moves=moves)
    for game, given_state in ((compiled, None), (plain, state)):
        decision = search(game, state=given_state, iterations=300_000, **options)
        assert decision.exact
        assert decision.options[0].mean == values[decision.action] == max(values.values())
        assert all(o.mean == values[o.action] for o in decision.options if o.exact)
        again = search(game, state=given_state, iterations=decision.iterations, **options)
        assert again == decision


def test_nothing_is_exact_that_chance_or_a_limit_leaves_open():
    coin = sim(lambda s: () if s else "ab", lambda s, a, rng: (1, float(rng.random() < 1e-9)))
    decision = search(coin, iterations=50, seed=1)
    assert not decision.exact
    assert [option.stderr for option in decision.options] == [None, None]
    chain = sim(lambda s: "ab" * (s < 5), lambda s, a, rng: (s + 1, float(a == "a")))
    near = search(chain, lookahead=2, seed=1)
    assert (near.options[0].mean, near.exact, search(chain).exact) == (2, False, True)


def test_an_outcome_never_seen_is_not_called_impossible():
    def step(state, action, rng):
        return 1, 1.0 if action == "sure" else 1e9 * (rng.random() < 1e-7)

    sure, ticket = search(sim(lambda s: () if s else ("sure", "ticket"), step), seed=1).options
    assert (sure.stderr, sure.exact) == (0, True)
    assert (ticket.mean, ticket.visits) == (0, 9999)
    assert ticket.stderr > 0


def test_lookahead_never_ends_an_episode():
    walk = sim(lambda s: "ab" * (s < 6), lambda s, a, rng: (s + 1, float(a == "b")))
    planner, state, total = Planner(walk, lookahead=1, seed=1), 0, 0.0
    while walk.actions(state):
        state, reward = walk.step(state, action := planner.decide().action, None)
        planner.update(action, state)
        total += reward
    assert total == 6


def test_a_million_actions_cost_only_those_tried():
    dial = sim(lambda s: range(10**6 * (s < 2)), lambda s, a, rng: (s + 1, -abs(a - 777_000)))
    decision = search(dial, iterations=3000, lookahead=1, seed=1)
    assert abs(decision.action - 777_000) < 1000
    assert decision.nodes < 10_000
    assert search(dial, iterations=3000, seed=1).nodes < 200_000
    many = search(dial, iterations=2 * LISTED, lookahead=1, seed=1)
    assert len(many.options) == LISTED
    assert abs(many.action - 777_000) < 100


@pytest.mark.parametrize("algorithm", ["auto", "uct"])
@pytest.mark.parametrize("members", [{}, {"default_action": lambda s, rng: 0.25}])
def test_sampled_actions(algorithm, members):
    def step(state, angle, rng):
        return 1, rng.gauss(-abs(angle - 0.7), 0.02)

    aim = sim(lambda s: () if s else (0.0, 1.0), step, **members)
    aim.sample_action = lambda state, rng: rng.random()
    decision = search(aim, algorithm=algorithm, iterations=4000, seed=1)
    assert decision.action == pytest.approx(0.7, abs=0.05)
    assert {0.0, 1.0} < {option.action for option in decision.options}
    assert not decision.exact


@pytest.mark.parametrize("algorithm", ["auto", "uct"])
def test_sampled_actions_that_run_out(algorithm):
    dice = sim(lambda s: () if s else (0,), lambda s, a, rng: (1, rng.gauss(a, 0.1)))
    dice.sample_action = lambda state, rng: rng.randrange(8)
    decision = search(dice, algorithm=algorithm, iterations=5000, seed=1)
    assert (decision.action, len(decision.options)) == (7, 8)
    assert decision.options[0].visits > 2 * 5000 / 8  # twice an even share
    if algorithm == "uct":  # it leaves a rival once range × √(ln N ÷ visits) is less than the gap
        for option in decision.options[1:]:
            assert option.visits <= math.log(5000) * (8 / (7 - option.action)) ** 2 + 1
    assert decision.nodes < 300


def noisy_tiger(noise, dress=lambda reading, rng: reading):
    """A tiger at -1 or +1. Listening costs 1; the right door pays 10, the wrong one -100."""

    def step(state, action, rng):
        if action == "listen":
            return (state[0], dress(rng.gauss(state[0], noise), rng), False), -1.0
        safe = (action == "right") == (state[0] < 0)
        return (state[0], None, True), 0.0 if action == "leave" else 10.0 if safe else -100.0

    return sim(
        lambda s: () if s[2] else ("listen", "left", "right", "leave"),
        step,
        lambda rng: (rng.choice([-1, 1]), None, False),
        observe=lambda state, player: state[1],
        horizon=2,
    )


@pytest.mark.parametrize(
    "dress",
    [
        lambda reading, rng: reading,
        lambda reading, rng: (rng.random(), "sonar", 1e-6 * reading),
        lambda reading, rng: {"clock": 1e3 * rng.random(), "heard": [reading + 50]},
    ],
)
def test_the_search_acts_on_real_valued_observations(dress):
    for seed in range(3):
        best = search(noisy_tiger(0.2, dress), iterations=5000, seed=seed).options[0]
        assert (best.action, best.mean) == ("listen", pytest.approx(9, abs=1))


@pytest.mark.parametrize("exact", [False, True])
def test_a_belief_follows_bayes_on_real_valued_observations(exact):
    tiger = noisy_tiger(1.0)
    if exact:
        tiger.likelihood = lambda state, heard: math.exp(-((heard - state[0]) ** 2) / 2)
    planner, odds = Planner(tiger, particles=2000, seed=1), 1.0
    for heard in (-0.4, 0.1, -0.6):
        planner.update("listen", heard)
        odds *= math.exp(-2 * heard)
    left = sum(world[0] < 0 for world in planner.worlds) / len(planner.worlds)
    assert left == pytest.approx(odds / (1 + odds), abs=0.02 if exact else 0.05)


def hidden_cell(cells):
    return sim(
        lambda s: [["wait"], ["look"], [0, 1], []][s[1]],
        lambda s, a, rng: ((s[0], s[1] + 1), float(a == s[0] % 2)),
        lambda rng: (2 * rng.randrange(cells), 0),
        observe=lambda s, player: s[0] if s[1] > 1 else None,
    )


def test_a_belief_that_has_lost_the_truth_is_rebuilt():
    planner = Planner(hidden_cell(3000), particles=100, seed=1)
    planner.update("wait", None)
    lost = next(cell for cell in range(0, 6000, 2) if (cell, 1) not in planner.worlds)
    planner.update("look", lost)
    assert set(planner.worlds) == {(lost, 2)}


def test_an_impossible_observation_gives_the_nearest_worlds():
    planner = Planner(hidden_cell(10), seed=1)
    planner.update("wait", None)
    planner.update("look", 7)
    with pytest.warns(UserWarning, match="nearest"):
        assert {planner.sample(Random(seed))[0] for seed in range(30)} == {6, 8}


@pytest.mark.filterwarnings("error")
def test_the_last_move_of_a_run_needs_no_belief():
    planner = Planner(noisy_tiger(1.0), seed=1)
    planner.update("leave", None)
    assert planner.decision is None


def test_a_leaf_keeps_the_evidence_of_its_rollouts_once_it_is_expanded():
    def step(state, action, rng):
        if state == "start":
            return ("later", 0.0) if action == "wait" else (None, 0.8)
        return None, float(rng.random() < 0.9)

    def actions(state):
        return {"start": ("wait", "leave"), "later": ("on",), None: ()}[state]

    world = sim(actions, step, lambda rng: "start", default_action=lambda s, rng: actions(s)[0])
    for seed, iterations in itertools.product(range(8), range(54, 70)):
        options = search(world, iterations=iterations, seed=seed).options
        assert {o.action: o.mean for o in options}["wait"] == pytest.approx(0.9, abs=0.15)


def test_a_good_script_is_kept_and_a_poor_one_improved_on_few_runs():
    def step(state, action, rng):
        return 1, rng.gauss(0, 10) + rng.gauss(0, 0.5) - abs(action - 2)

    for script, least in ((2, -0.02), (0, 1.8)):
        world = sim(
            lambda s: () if s else range(5), step, default_action=lambda s, rng, a=script: a
        )
        for iterations in (1, 5, 20, 60):
            chosen = [search(world, iterations=iterations, seed=s).action for s in range(40)]
            gain = abs(script - 2) - sum(abs(action - 2) for action in chosen) / 40
            assert gain >= (least if iterations == 60 else -0.05)
    early = search(world, stop_early=True, seed=1)
    assert early.action == 2
    assert early.iterations < 200


@pytest.mark.parametrize("seed", range(4))
def test_a_value_lies_within_what_a_run_can_earn(seed):
    """Every state comes back at every time, when it has another number of steps left to earn in."""

    def step(lamps, lamp, rng):
        lit = lamps | 1 << lamp
        return lit ^ (1 << rng.randrange(6)) * (rng.random() < 0.1), 100 + lit.bit_count() / 6

    lamps = sim(lambda s: range(6), step, horizon=40)
    for option in search(lamps, seed=seed, iterations=3000).options:
        assert 40 * 100 <= option.mean <= 40 * 101


def test_equal_returns_do_not_stop_a_search_early():
    def step(state, action, rng):
        return 1, -10.0 if rng.random() < 0.02 and action == "gamble" else 1 - 0.1 * (
            action == "sure"
        )

    world = sim(lambda s: () if s else ("sure", "gamble"), step)
    chosen = [search(world, stop_early=True, seed=seed).action for seed in range(20)]
    assert chosen == ["sure"] * 20


def test_a_stated_range_keeps_a_script_from_a_gamble_that_has_never_lost():
    def step(state, action, rng):
        return 1, 0.9 if action == "sure" else -1000 if rng.random() < 0.01 else 1

    world = sim(lambda s: () if s else ("sure", "gamble"), step, return_range=(-1000, 1))
    world.default_action = lambda state, rng: "sure"
    assert {search(world, iterations=50, seed=seed).action for seed in range(30)} == {"sure"}
