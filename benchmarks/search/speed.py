"""Compiled simulators against OpenSpiel's C++ searches: simulations a second, on one core."""

import numpy as np
import pyspiel

from benchmarks.search.timing import per_second, rates, ratio
from mcts_server import Compiled, Struct, load_simulator, search


class Kuhn(Compiled):
    """Kuhn poker, as the first player sees it when dealt the queen."""

    labels = ("pass", "bet")
    players = 2

    def __init__(self):
        self.blank = Struct(cards=np.array([1, 0]), bids=1, turn=0)  # bids: 1, then a bit each

    def start(self, state, rng):
        state.cards[1] = 2 * rng.randrange(2)

    def mover(self, state):
        return state.turn

    def view(self, state, player):
        return 3 * state.bids + state.cards[player]

    def legal(self, state, out):
        out[0], out[1] = 0, 1
        return 2 if state.bids < 4 or state.bids == 0b101 else 0

    def apply(self, state, action, rng):
        state.bids, state.turn = 2 * state.bids + action, 1 - state.turn
        showdown = 1.0 if state.cards[0] > state.cards[1] else -1.0
        won = 0.0
        if state.bids == 0b100:
            won = showdown
        elif state.bids in (0b111, 0b1011):
            won = 2 * showdown
        elif state.bids in (0b110, 0b1010):
            won = 1.0 if state.bids == 0b110 else -1.0
        return won, -won


def _open_spiel(name, iterations, exploration):
    game = pyspiel.load_game(name)

    def run(seed):
        evaluator, state = pyspiel.RandomRolloutEvaluator(1, seed), game.new_initial_state()
        if name == "kuhn_poker":
            state.apply_action(1)
            state.apply_action(0)
            pyspiel.ISMCTSBot(seed, evaluator, exploration, iterations).step(state)
            return iterations
        bot = pyspiel.MCTSBot(game, evaluator, exploration, iterations, 10_000, False, seed, False)
        return bot.mcts_search(state).explore_count

    return run


def main():
    games = [
        ("connect_four", load_simulator("connect_four")),
        ("tic_tac_toe", load_simulator("tic_tac_toe")),
        ("kuhn_poker", Kuhn()),
    ]
    for name, game in games:
        for iterations in (1_000, 10_000, 100_000):

            def ours(algorithm, game=game, n=iterations):
                return lambda seed: (
                    search(game, algorithm=algorithm, iterations=n, seed=seed).iterations
                )

            plain = "isuct" if name == "kuhn_poker" else "uct"
            peers = {c: _open_spiel(name, iterations, c) for c in (1.0, 2.0)}
            found = rates({"auto": ours("auto"), plain: ours(plain), **peers}, rounds=5)
            peer = max((found[c] for c in peers), key=np.median)
            print(
                f"  {name:13}{iterations:>8,}  OpenSpiel {per_second(peer)}, "
                f"auto {per_second(found['auto'])}: {ratio(found['auto'], peer)}; "
                f"{plain} {ratio(found[plain], peer)}",
                flush=True,
            )
