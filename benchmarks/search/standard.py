"""Standard planning problems with exact values: four of the 2011 competition's, and Sailing.

The four have the figures of `rddlrepository`. Sailing is after Vanderbei's problem.
"""

import itertools
from functools import cached_property

import numpy as np

from mcts_server import Compiled, Struct

HORIZON = 40


class Problem(Compiled):
    """The next state is a sum of independent parts. Part k is `values[s, a, k, i]`, with the chance
    `chances[s, a, k, i]`. An action whose reward is -inf is not legal.

    Unless states `recur`, each also holds a random number that matters to nothing.
    """

    horizon = HORIZON

    def __init__(self, rewards, chances, values, first=0):
        self.rewards, self.chances, self.values = rewards, chances, values
        self.sums, self.recur = chances.cumsum(-1), True
        self.script = np.zeros(0, int)  # by state, for a policy that reads it
        self.labels, self.blank = range(rewards.shape[1]), Struct(at=first, noise=0.0)

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        count = 0
        for action in range(self.rewards.shape[1]):
            if self.rewards[state.at, action] > -np.inf:
                out[count] = action
                count += 1
        return count

    def apply(self, state, action, rng):
        old, state.at = state.at, 0
        for part in range(self.sums.shape[2]):
            sums, outcome = self.sums[old, action, part], 0
            draw = rng.random() if sums[0] < 1 else 0.0
            while outcome < len(sums) - 1 and sums[outcome] <= draw:
                outcome += 1
            state.at += self.values[old, action, part, outcome]
        if not self.recur:
            state.noise = rng.random()
        return self.rewards[old, action]

    @cached_property
    def action_values(self):
        """A list, by the steps left, of the exact returns `[state, action]`."""
        shape = (*self.rewards.shape, -1)
        chances, states = np.ones(self.rewards.shape)[..., None], np.zeros(1, int)
        for part in range(self.chances.shape[2]):
            chances = (chances[..., None] * self.chances[:, :, part, None]).reshape(shape)
            states = (states[..., None] + self.values[:, :, part, None]).reshape(shape)
        found = [np.where(self.rewards > -np.inf, 0.0, -np.inf)]
        for _ in range(HORIZON):
            best = np.nan_to_num(found[-1].max(1), neginf=0.0)
            found.append(self.rewards + (chances * best[states]).sum(-1))
        return found


def _bits(states, count):
    return np.arange(states)[:, None] >> np.arange(count) & 1


def _factored(bits, chances, forced, cost, first):
    """Each bit that is set earns 1. Action i + 1 gives bit i its `forced` chance, at a cost."""
    states, count = bits.shape
    chances = np.repeat(chances[:, None], count + 1, axis=1)
    chances[:, range(1, count + 1), range(count)] = forced
    rewards = bits.sum(1)[:, None] - cost * (np.arange(count + 1) > 0)
    values = np.zeros((states, count + 1, count, 2), int)
    values[..., 0] = 1 << np.arange(count)
    return Problem(rewards, np.stack([chances, 1 - chances], -1), values, first)


def sysadmin():
    """Ten computers fail more often when their neighbours have. One may be rebooted."""
    links = np.zeros((10, 10))
    sources = 0, 0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 7, 8, 9
    links[sources, (3, 8, 7, 3, 8, 4, 6, 3, 7, 8, 5, 9, 5, 1)] = 1
    up = _bits(1024, 10)
    stays_up = 0.45 + 0.5 * (1 + up @ links) / (1 + links.sum(0))
    return _factored(up, np.where(up, stays_up, 0.05), 1.0, 0.75, 1023)


def life():
    """Conway's rules, with noise, on three cells by three. One may be set alive."""
    noise = np.array([2085, 3158, 2465, 1713, 1422, 3739, 1736, 4500, 4956]) / 1e5
    cells = np.array(list(np.ndindex(3, 3)))
    alive = _bits(512, 9)
    neighbours = alive @ (abs(cells[:, None] - cells).max(-1) == 1)
    lives = (neighbours == 3) | ((neighbours == 2) & (alive == 1))
    return _factored(alive, np.where(lives, 1 - noise, noise), 1 - noise, 1.0, 0b11101)


def reachable(rule, first, actions, width=4):
    """`rule(state, action)` gives None, or the reward and up to `width` (chance, state) pairs."""
    numbers, states, rows = {first: 0}, [first], []
    for state in states:
        for action in range(actions):
            reward, outcomes = rule(state, action) or (-np.inf, [(1, state)])
            for _, after in outcomes:
                if numbers.setdefault(after, len(states)) == len(states):
                    states.append(after)
            outcomes = [*outcomes, *[(0, outcomes[-1][1])] * (width - len(outcomes))]
            rows.append((reward, [c for c, _ in outcomes], [numbers[s] for _, s in outcomes]))
    rewards, chances, values = map(np.array, zip(*rows, strict=True))
    shape = len(states), actions, 1, width
    return Problem(rewards.reshape(shape[:2]), chances.reshape(shape), values.reshape(shape))


_LOST = "lost"  # for good, at a cost of 1 for each step that is left
_MOVES = (0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)


def navigation():
    """Cross a strip in which a robot may vanish. It is safer at the end far from the goal."""
    risks = [201, 896, 1260, 1862, 2348, 2575, 3002, 3703, 4002, 4706]
    risks += [5224, 5513, 5921, 6306, 6802, 7651, 7725, 8186, 8711, 9446]

    def rule(place, action):
        if place in ((19, 2), _LOST):
            return (-1.0, [(1, _LOST)]) if place == _LOST else None
        x, y = place[0] + _MOVES[action][0], place[1] + _MOVES[action][1]
        if not (action and 0 <= x < 20 and 0 <= y < 3):
            return -1.0, [(1, place)]
        risk = risks[x] / 1e4
        return -1.0, [(risk, _LOST), (1 - risk, (x, y))] if y == 1 else [(1, (x, y))]

    return reachable(rule, (19, 0), 5)


def crossing():
    """Cross two lanes of traffic. A state is the robot's place, and a bit for each car."""

    def rule(state, action):
        if state == _LOST or (state[1] in (1, 2) and state[1 + state[1]] >> state[0] & 1):
            return -1.0, [(1, _LOST)]
        x, y, *lanes = state
        if (x, y) == (3, 3):
            return None
        x, y = np.clip(np.add((x, y), _MOVES[action]), 0, 3).tolist()
        entering = [[(0.4, lane >> 1), (0.6, lane >> 1 | 8)] for lane in lanes]
        return -1.0, [(p * q, (x, y, a, b)) for (p, a), (q, b) in itertools.product(*entering)]

    return reachable(rule, (3, 0, 12, 6), 5)


def sailing():
    """Sail across a lake of ten by ten in a shifting wind. A change of tack costs 3."""
    headings = (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)
    shifts = [(0.3, 0.4, 0.3), *[(0.4, 0.3, 0.3)] * 3, (0.4, 0.2, 0.4), *[(0.3, 0.3, 0.4)] * 3]

    def rule(state, action):
        x, y, wind, tack = state
        to, angle = (x + headings[action][0], y + headings[action][1]), (action - wind + 4) % 8 - 4
        if (x, y) == (9, 9) or angle == -4 or not 0 <= min(to) <= max(to) <= 9:
            return None
        side = (angle > 0) - (angle < 0)
        time = (1 + abs(angle)) * np.hypot(*headings[action]) + 3 * (side * tack < 0)
        winds = zip(shifts[wind], (wind - 1, wind, wind + 1), strict=True)
        return -time, [(chance, (*to, new % 8, side)) for chance, new in winds]

    return reachable(rule, (0, 0, 0, 0), 8)


# Each problem, and over how many of its first steps the choices that are judged lie.
PROBLEMS = {sysadmin: 10, life: 10, crossing: 3, navigation: 10, sailing: 8}
