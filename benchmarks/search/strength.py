"""Connect Four against OpenSpiel's C++ search with its solver, at equal time a move."""

import time

import numpy as np
import pyspiel

from mcts_server import Rng, load_simulator, search

SECONDS = 0.02
EXPLORATIONS = (1.0, 1.4, 2.0)  # of the peer, on returns from -1 to 1


def play(games, exploration, seconds=SECONDS):
    """Our points in each game, and the time that each side took over a move."""
    ours, theirs = load_simulator("connect_four"), pyspiel.load_game("connect_four")
    search(ours, iterations=1)
    points, clocks = [], ([], [])
    for seed in range(games):
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(
            theirs,
            evaluator,
            exploration,
            10**9,
            10_000,
            True,
            seed,
            False,
            max_wall_clock_time=seconds,
        )
        referee, state, rng = theirs.new_initial_state(), ours.initial_state(Rng()), Rng(seed)
        while not referee.is_terminal():
            mine, started = referee.current_player() == seed % 2, time.perf_counter()
            if mine:
                move = search(ours, state=state, seconds=seconds, seed=rng.getrandbits(32)).action
            else:
                move = bot.step(referee)
            clocks[mine].append(time.perf_counter() - started)
            referee.apply_action(move)
            state, _ = ours.step(state, move, rng)
        points.append((referee.returns()[seed % 2] + 1) / 2)
    return np.array(points), np.median(clocks[1]), np.median(clocks[0])


def main():
    for exploration in EXPLORATIONS:
        points, mine, theirs = play(200, exploration)
        print(
            f"  uct_c {exploration}: {points.mean():.1%} ± {1.96 * points.std() / 200**0.5:.1%} "
            f"of the points; {mine * 1e3:.1f} ms a move against {theirs * 1e3:.1f}",
            flush=True,
        )
