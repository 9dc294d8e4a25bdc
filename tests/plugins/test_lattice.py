import numpy as np
import pytest

from benchmarks.lattice import (
    drawn_steps,
    optimal_share,
    path_steps,
    searched_steps,
    uct_walk,
    walk_statistics,
)
from mcts_plugins.lattice import Lattice
from mcts_server import InputError, Rng, load_simulator, search
from mcts_server.engine.playouts import playouts


def test_theorem_1_uct_with_no_memory_walks_at_random():
    directions, turns, spread = walk_statistics(uct_walk(16_000, horizon=30))
    assert directions == pytest.approx([0.25] * 4, abs=0.01)
    assert turns == pytest.approx([0.25] * 4, abs=0.015)
    assert spread == pytest.approx(1, abs=0.1)


def test_theorem_2_uct_goes_straight_to_a_known_target():
    assert optimal_share(20, iterations=1000) >= 0.95
    assert optimal_share(10, iterations=5) < 0.5


def test_a_sweep_visits_no_cell_twice():
    assert path_steps(Lattice(40), "sweep") == pytest.approx(800)
    assert path_steps(Lattice(7), "sweep") == pytest.approx(49 / 2)


def test_the_random_walk_takes_the_hitting_time_of_the_torus():
    cosines = np.cos(2 * np.pi * np.arange(12) / 12)
    gaps = 1 - (cosines[:, None] + cosines).ravel()[1:] / 2
    expected = (1 / gaps).sum() * 144 / 143  # Kemeny's constant, less the start
    steps = playouts(Lattice(12), np.arange(10_000), policy="random").steps
    assert steps.mean() == pytest.approx(expected, abs=4 * steps.std() / 100)


def test_the_levy_flight_matches_the_reference():
    assert drawn_steps(Lattice(40), "levy", 4000) == pytest.approx(1992, rel=0.06)


@pytest.mark.parametrize("policy", ["default", "sweep", "greedy"])
@pytest.mark.parametrize("searchers", [1, 3])
def test_a_belief_returns_the_mean_over_drawn_targets(policy, searchers):
    sim = Lattice(12, targets=2, searchers=searchers, peaks=2, sigma=2)
    drawn = playouts(sim, np.arange(5000), policy=policy)
    error = drawn.returns.std() / 5000**0.5
    assert -drawn.returns.mean() == pytest.approx(path_steps(sim, policy), abs=4 * error)
    assert (drawn.steps >= -drawn.returns[:, 0] - 1e-9).all()  # to the last target, not the mean


def test_the_value_is_the_return_of_the_default_walk():
    for sim in (Lattice(10), Lattice(10, searchers=2), Lattice(12, peaks=1, sigma=2)):
        value = sim.value(sim.initial_state(Rng(0)))
        assert -value == pytest.approx(path_steps(sim, "default"), rel=0.01)


def test_the_search_is_within_a_tenth_of_the_limit_for_a_uniform_target():
    assert searched_steps(Lattice(40), iterations=30) <= 880


@pytest.mark.parametrize("peaks", [1, 2])
def test_the_search_beats_every_baseline_for_gaussian_targets(peaks):
    sim = Lattice(40, peaks=peaks)
    steps = searched_steps(sim, iterations=30)
    assert steps <= min(drawn_steps(sim, policy, 300) for policy in sim.policies)
    assert steps <= path_steps(sim, "sweep") / 2


@pytest.mark.parametrize("memory", [True, False])
def test_the_true_target_changes_no_decision(memory):
    sim = Lattice(9, targets=2, searchers=2, memory=memory)
    near, far = sim.initial_state(Rng(0)), sim.initial_state(Rng(0))
    near.targets, far.targets = [1, 2], [40, 72]
    first, second = (search(sim, state=s, iterations=200, seed=1) for s in (near, far))
    assert first == second
    assert len(first.action) == 2


def test_without_memory_a_find_is_worth_one_over_the_steps():
    sim = Lattice(9, memory=False, peaks=[[2, -1]], sigma=0)
    state, rewards = sim.initial_state(Rng(0)), []
    for move in ("right", "down", "right"):
        state, reward = sim.step(state, move, Rng(0))
        rewards.append(reward)
    assert rewards == [0, 0, 1 / 3]
    assert not sim.actions(state)


@pytest.mark.parametrize(
    "text",
    [
        "0,0.5,0\n0,0,0\n1.5,0,0\n",
        "\ufeffLast known position\r\n\r\n0;0,5;0\r\n0;0;0\r\n1,5;0;0\r\n;;\r\n",
        "9\t25%\t0\n0\t0\t0\n75%\t0\t0",
    ],
)
def test_targets_follow_a_file_of_weights(tmp_path, text):
    (path := tmp_path / "weights.csv").write_bytes(text.encode())
    sim = load_simulator("lattice", distribution=str(path))
    assert (
        sim.weights.tolist()
        == Lattice(distribution=[[0, 1, 0], [0] * 3, [3, 0, 0]]).weights.tolist()
    )
    cells = [sim.initial_state(Rng(seed)).targets[0] for seed in range(1000)]
    assert set(cells) == {1, 6}
    assert cells.count(6) == pytest.approx(750, abs=50)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"size": 1}, "size must be a whole number from 2"),
        ({"size": 10**9}, "size must be a whole number from 2"),
        ({"size": "big"}, "size must be a whole number"),
        ({"searchers": 0}, "searchers must be"),
        ({"memory": "maybe"}, "memory must be true or false"),
        ({"distribution": "gausian"}, 'must be "uniform", "gaussian" or a CSV file'),
        ({"distribution": "absent.csv"}, "absent.csv: No such file"),
        ({"distribution": "uniform", "sigma": 2}, "belong to"),
        ({"distribution": [[1, 2, 3], [4, 5, 6]]}, "not 2 rows of 3"),
        ({"distribution": [[1, 2], [3]]}, "must be a square"),
        ({"distribution": [[1, -2], [3, 4]]}, r"cell \(1, 0\) has weight -2"),
        ({"distribution": [[1, 0], [0, 0]]}, "no weight outside the start"),
        ({"distribution": [[1, 2], [3, 4]], "size": 3}, "size is 3"),
        ({"peaks": [[1, 2, 3]]}, "peaks must be a count, or places"),
        ({"sigma": -1}, "sigma must be"),
    ],
)
def test_a_wrong_parameter_is_named(parameters, cause):
    with pytest.raises(InputError, match=cause):
        load_simulator("lattice", **parameters)
