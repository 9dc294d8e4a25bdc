"""Games with secrets: what a best reply takes from the advice."""

import itertools
from random import Random

import numpy as np
from scipy.optimize import linprog
from scipy.stats import sem

from mcts_server import search

SEEDS = range(100, 120)


class Matrix:
    """Player 0 chooses a row unseen, and player 1 a column. With `noisy`, a payoff is a chance."""

    players = 2

    def __init__(self, payoffs, noisy=False):
        self.payoffs, self.noisy = np.array(payoffs, float), noisy

    def initial_state(self, rng):
        return ()

    def player(self, moves):
        return len(moves) % 2

    def actions(self, moves):
        return range(self.payoffs.shape[len(moves)] if len(moves) < 2 else 0)

    def step(self, moves, action, rng):
        payoff = self.payoffs.item(*moves, action) if moves else 0.0
        if self.noisy and moves:
            payoff = float(rng.random() < payoff)
        return (*moves, action), (payoff, -payoff)

    def observe(self, moves, player):
        return len(moves)

    @property
    def worth(self):
        """By linear programming."""
        rows, columns = self.payoffs.shape
        limits = np.column_stack([-self.payoffs.T, np.ones(columns)]), np.zeros(columns)
        bounds = [(0, 1)] * rows + [(None, None)]
        return -linprog([0] * rows + [-1], *limits, [[1] * rows + [0]], [1], bounds).fun

    def shortfall(self, probabilities):
        """What a best reply takes from a mixture of rows, as a share of the payoffs' range."""
        earned = sum(chance * self.payoffs[row] for row, chance in probabilities.items())
        return (self.worth - earned.min()) / np.ptp(self.payoffs)


def blotto(units, fields):
    """Each side divides its units among fields, and wins by holding more of them."""
    splits = [s for s in itertools.product(range(units + 1), repeat=fields) if sum(s) == units]
    return np.sign(np.sign(np.array(splits)[:, None] - splits).sum(-1))


THREE_AXES = [[0.1, 0.9, 0.9], [0.7, 0.1, 0.7], [0.5, 0.5, 0.2]]
MATRICES = {
    "pennies": Matrix([[1, -1], [-1, 1]]),
    "biased rock-paper-scissors": Matrix([[0, -25, 50], [25, 0, -5], [-50, 5, 0]]),
    "Blotto, 5 units on 3 fields": Matrix(blotto(5, 3)),
    "three axes of attack": Matrix(THREE_AXES),
    "the same, won by chance": Matrix(THREE_AXES, noisy=True),
    "Blotto, 6 units on 3 fields": Matrix(blotto(6, 3)),
    "random, 5 by 12": Matrix(np.random.default_rng(7).normal(size=(5, 12))),
    "random, 20 by 20": Matrix(np.random.default_rng(8).random((20, 20))),
}


def mixture(decision):
    """The probability of each action."""
    return {option.action: option.probability for option in decision.options}


def matrices():
    """`auto`'s mixture, beside the shares of `isuct`'s visits."""
    for name, game in MATRICES.items():
        ours = [game.shortfall(mixture(search(game, seed=seed))) for seed in SEEDS]
        visits = []
        for seed in SEEDS:
            options = search(game, seed=seed, algorithm="isuct").options
            visits.append(game.shortfall({o.action: o.visits / 10_000 for o in options}))
        print(
            f"  {name:28} auto {np.mean(ours):.3f}, at worst {max(ours):.3f}; "
            f"isuct's visits {np.mean(visits):.3f}",
            flush=True,
        )


def poker(name, runs):
    """Exploitability with one search in each information state, beside outcome sampling's."""
    import pyspiel
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.policy import TabularPolicy

    from mcts_plugins.bridges import OpenSpiel

    game, rng = pyspiel.load_game(name), Random(1)
    advice = TabularPolicy(game)
    for state, row in zip(advice.states, advice.action_probability_array, strict=True):
        found = mixture(search(OpenSpiel(state), iterations=runs, seed=rng.getrandbits(32)))
        row[list(found)] = list(found.values())
    theirs = []
    for seed in SEEDS:
        solver = pyspiel.OutcomeSamplingMCCFRSolver(game, seed=seed)
        for _ in range(runs // 2):  # each makes a run for both players
            solver.run_iteration()
        theirs.append(pyspiel.exploitability(game, solver.average_policy()))
    ours = exploitability(game, advice)
    print(f"  {name:12}{runs:7,} runs: auto {ours:.3f}, outcome sampling {np.mean(theirs):.3f}")


def goofspiel(iterations, games=200):
    """The mean score against `isuct`, which makes no attempt to exploit, from -1 to 1."""
    from mcts_plugins.bridges import OpenSpiel

    game, scores = OpenSpiel("goofspiel(num_cards=6,points_order=descending)"), []
    for seed in range(games):
        rng = Random(seed)
        state = game.initial_state(rng)
        while game.actions(state):
            algorithm = "isuct" if game.player(state) else "auto"
            options = {"algorithm": algorithm, "seed": rng.getrandbits(32)}
            action = search(game, state=state, iterations=iterations, **options).action
            state, rewards = game.step(state, action, rng)
        scores.append(rewards[0])
    print(f"  goofspiel   {iterations:7,} runs: {np.mean(scores):+.2f} ± {2 * sem(scores):.2f}")


def main():
    matrices()
    goofspiel(1000)
    poker("kuhn_poker", 3000)
    poker("leduc_poker", 3000)
