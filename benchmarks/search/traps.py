"""Small problems that mislead a search: how often the first action is right, at the default budget.

The constants of `auto` were set on these families, with other seeds.
An instance counts only if its best first action leads the next best by 2% of its value or more.
"""

import itertools
import random
from collections import Counter, defaultdict

import numpy as np

from benchmarks.search import problems
from mcts_server import search

INSTANCES = 60


def _tables(states, actions):
    """Empty moves and gains. The last state ends the run."""
    return np.zeros((2, states + 1, actions, states + 1))


def _problem(rng, moves, gains, horizon, discount=1.0):
    """With each state's actions shuffled, so that no habit is of any use."""
    for state in range(len(moves)):
        order = rng.permutation(moves.shape[1])
        moves[state], gains[state] = moves[state, order], gains[state, order]
    problem = problems.Tabular(np.eye(len(moves))[0], moves, gains, int(horizon))
    problem.discount = discount
    return problem


def _slip(rng):
    return rng.choice([0.0, rng.uniform(0.01, 0.08)])


def chain(rng):
    """Go on many times for a prize, or quit at once for a little."""
    length, actions, slip = rng.integers(6, 21), rng.integers(2, 5), _slip(rng)
    moves, gains = _tables(length, actions)
    moves[:length, 1:, -1] = 1
    for state in range(length):
        moves[state, 0, state + 1] += 1 - slip
        moves[state, 0, max(state - 1, 0)] += slip
    gains[length - 1, 0, -1], gains[0, 1, -1] = 1, rng.uniform(0.05, 0.6)
    return _problem(rng, moves, gains, length + rng.integers(6))


def _gamble(rng, sign):
    depth, chance = rng.integers(1, 4), rng.uniform(0.003, 0.02)
    moves, gains = _tables(depth + 2, 3)
    moves[: depth + 2, :, -1] = 1
    for state in range(depth):
        moves[state, 0] = np.eye(depth + 3)[state + 1]
    moves[depth - 1, 0, [depth, depth + 1]] = 1 - chance, chance
    gains[depth + 1, :, -1] = sign * rng.choice([0.5, 2]) / chance
    moves[0, 1, [depth, -1]] = 0.5
    gains[0, 1, [depth, -1]] = sign + rng.uniform(0, 0.3) * np.array([1, -1])
    gains[0, 2, -1] = sign - 0.5
    gains[1:depth, 1:, -1] = -2.5
    return _problem(rng, moves, gains, depth + 1)


def rare_prize(rng):
    """A steady reward, or a rare prize some steps away that may be worth more or less."""
    return _gamble(rng, 1)


def rare_disaster(rng):
    """A steady cost, or a rare disaster some steps away that may cost more or less."""
    return _gamble(rng, -1)


def penalty(rng):
    """A random decision process in which one action of each state costs a fortune."""
    seed, outcomes = rng.integers(2**32), rng.integers(1, 4)
    base = problems.garnet(seed, rng.integers(5, 16), 4, outcomes)
    base.gains[:, 0] -= 10.0 ** rng.integers(2, 7)
    return _problem(rng, base.moves, base.gains, rng.integers(3, 9))


def _grid(rng, side, slip, falls):
    """Moves on a grid whose last cell is the goal. `falls` are the cells that end a run."""
    moves, gains = _tables(side * side, 4)
    headings = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    for x, y, action in np.ndindex(side, side, 4):
        for turn, chance in ((0, 1 - 2 * slip), (1, slip), (-1, slip)):
            to = np.clip(headings[(action + turn) % 4] + (x, y), 0, side - 1) @ (side, 1)
            moves[x * side + y, action, to] += chance
    moves[[*falls, -2]], gains[:, :, -2] = 0, 1
    return moves, gains


def lake(rng):
    """Cross a grid with holes, to the only reward."""
    side = rng.integers(4, 7)
    holes = rng.choice(np.arange(2, side * side - 1), side, replace=False)
    return _problem(rng, *_grid(rng, side, _slip(rng), holes), 4 * side, 0.9)


def cliff(rng):
    """Cross a grid at a cost for each step, between pits that cost a fortune."""
    side = rng.integers(3, 6)
    pits = rng.choice(np.arange(2, side * side - 1), side - 1, replace=False)
    moves, gains = _grid(rng, side, _slip(rng), pits)
    gains[:] = 2 * side * gains - 1
    gains[:, :, pits] = -(10.0 ** rng.integers(2, 5))
    return _problem(rng, moves, gains, 3 * side)


def lock(rng):
    """Only one sequence of actions opens it. Any other pays a little, and starts it again."""
    length, actions = rng.integers(4, 11), rng.integers(2, 6)
    moves, gains = _tables(length, actions)
    moves[:length, 1:, 0], gains[:length, 1:, 0] = 1, rng.uniform(0, 0.04, (length, actions - 1))
    moves[range(length), 0, range(1, length + 1)], gains[length - 1, 0, -1] = 1, 1
    return _problem(rng, moves, gains, length)


def river(rng):
    """Swim against a current to a large reward, or stay for a small one."""
    length, ahead = rng.integers(4, 9), rng.uniform(0.35, 0.8)
    moves, gains = _tables(length, 2)
    for state in range(length):
        back = max(state - 1, 0)
        moves[state, 1, back] = 1
        for to, chance in (
            (min(state + 1, length - 1), ahead),
            (back, 0.05),
            (state, 0.95 - ahead),
        ):
            moves[state, 0, to] += chance
    gains[0, 1], gains[length - 1, 0] = rng.uniform(0.005, 0.15), 1
    return _problem(rng, moves, gains, rng.integers(2, 4) * length)


def layers(rng):
    """Layers of states with few rewards, of any size and either sign, some of them rare."""
    depth, width = rng.integers(3, 8), rng.integers(2, 6)
    moves, gains = _tables(depth * width, 3)
    for state, action in np.ndindex(depth * width, 3):
        ahead = np.minimum((state // width + 1) * width + rng.permutation(width), depth * width)
        chance = rng.choice([0, 0.01, 0.3])
        moves[state, action, ahead[0]] += 1 - chance
        moves[state, action, ahead[1]] += chance
        if rng.random() < 0.2:
            gains[state, action, ahead[int(chance > 0)]] = rng.normal() / (chance or 1)
        elif rng.random() < 0.1:
            gains[state, action] = -1e4
    return _problem(rng, moves, gains, depth)


def key_and_door(rng):
    """Walk one way for a key, then the other way to a door; or beg at the start."""
    length, slip = rng.integers(3, 8), _slip(rng)
    start = rng.integers(1, length - 1)
    moves, gains = _tables(2 * length, 3)

    def state(place, key):
        return (place - start) % length + length * (key or place == 0)

    for place, key, action in np.ndindex(length, 2, 2):
        to = np.clip(place + 2 * action - 1, 0, length - 1)
        moves[state(place, key), action] = 0
        moves[state(place, key), action, -1 if key and to == length - 1 else state(to, key)] += (
            1 - slip
        )
        moves[state(place, key), action, state(place, key)] += slip
    moves[: 2 * length, 2, -1], gains[:, :2, -1], gains[0, 2, -1] = 1, 1, rng.uniform(0.1, 0.9)
    return _problem(rng, moves, gains, 2 * length + rng.integers(4), 0.97)


def machine(rng):
    """Run a machine that wears, and may fail at great cost; or repair it; or scrap it at a loss."""
    levels, wear = rng.integers(3, 7), rng.uniform(0.2, 0.6)
    moves, gains = _tables(levels, 3)
    cost, worn = 10 ** rng.uniform(1.5, 3), rng.permutation(levels)
    for state, level in enumerate(worn):
        failure = 0.004 * level
        worse = worn.tolist().index(min(level + 1, levels - 1))
        for to, chance in ((-1, failure), (worse, wear), (state, 1 - wear - failure)):
            moves[state, 0, to] += chance
        moves[state, 1, worn.argmin()] = moves[state, 2, -1] = 1
    gains[:, 0], gains[:, 0, -1], gains[:, 1], gains[:, 2] = 1, -cost, -rng.uniform(0, 2), -1e4
    return _problem(rng, moves, gains, rng.integers(3, 9))


FAMILIES = (
    chain,
    rare_prize,
    rare_disaster,
    penalty,
    lake,
    cliff,
    lock,
    river,
    layers,
    key_and_door,
    machine,
)


def instances(family, count, first=1000):
    """Problems of a family, each with its right first actions."""
    found = 0
    for seed in itertools.count(first):
        problem = family(np.random.default_rng(seed))
        values = problem.action_values()
        right = values > values.max() - 1e-9
        if not right.all() and values.max() - values[~right].max() > 0.02 * abs(values.max()):
            yield problem, np.flatnonzero(right).tolist()
            if (found := found + 1) == count:
                return


def first_action(problem, state, rng):
    """A script that is as often wrong as chance makes it, since actions are shuffled."""
    return 0


def learn_and_solve(problem, runs, seed):
    """The simplest rival: take the least tried action, then solve the graph that was seen."""
    rng, seen, tries = random.Random(seed), defaultdict(Counter), Counter()
    for _ in range(runs):
        state = 0
        for _ in range(problem.horizon):
            if not problem.goes_on[state]:
                break
            action = min(problem.labels, key=lambda a: (tries[state, a], rng.random()))
            after = int(problem.move_sums[state, action].searchsorted(rng.random()))
            tries[state, action] += 1
            seen[state, action][after] += 1
            state = after
    moves = np.zeros_like(problem.moves)
    for (state, action), outcomes in seen.items():
        moves[state, action, list(outcomes)] = np.divide([*outcomes.values()], outcomes.total())
    return int(problem.using(moves=moves).action_values().argmax())


def main():
    for family in FAMILIES:
        right = Counter()
        for seed, (problem, best) in enumerate(instances(family, INSTANCES)):
            right["auto"] += search(problem, seed=seed).action in best
            scripted = problem.using(policy=first_action)
            right["auto with a poor script"] += search(scripted, seed=seed).action in best
            right["isuct"] += search(problem, algorithm="isuct", seed=seed).action in best
            right["learn and solve"] += learn_and_solve(problem, 10_000, seed) in best
        print(f"  {family.__name__:14}of {INSTANCES}:", dict(right), flush=True)
