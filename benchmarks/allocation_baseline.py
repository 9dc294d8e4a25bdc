"""The plain dynamic programme for fire allocation, against which the solver is measured.

Compiled, on one thread, with dense rate arrays and the iteration of "Mission Command Analysis Using
Monte Carlo Tree Search" (§3.3.2) in each of the 2^(m+n) states. Dead units are skipped, and each
state starts midway between its neighbours' values.
"""

import numpy as np

from mcts_server import jit
from mcts_server.allocation import Duel


def dense(duel: Duel) -> tuple[np.ndarray, np.ndarray]:
    """Each side's rates by unit, choice and enemy. As in the report, 1e-12 stands for 0."""
    tables = []
    for side, enemies in (duel.blue, duel.red), (duel.red, duel.blue):
        rates = np.full((len(side), max(len(unit.choices) for unit in side), len(enemies)), 1e-12)
        for i, unit in enumerate(side):
            for k, choice in enumerate(unit.choices):
                rates[i, k] = [choice.rates.get(enemy.id) or 1e-12 for enemy in enemies]
        tables.append(rates)
    return tables[0], tables[1]


@jit(inline=True)
def _respond(
    rates: np.ndarray, alive: int, gains: np.ndarray, living: np.ndarray, picks: np.ndarray
) -> tuple[float, float, bool]:
    """One side's best picks: their total gain and rate, and whether any changed."""
    gain = rate = 0.0
    changed = False
    for unit in range(rates.shape[0]):
        if alive >> unit & 1:
            best, pick = -np.inf, 0
            for choice in range(rates.shape[1]):
                score = 0.0
                for enemy in range(rates.shape[2]):
                    score += rates[unit, choice, enemy] * gains[enemy]
                if score > best:
                    best, pick = score, choice
            for enemy in range(rates.shape[2]):
                rate += rates[unit, pick, enemy] * living[enemy]
            gain += best
            changed |= picks[unit] != pick
            picks[unit] = pick
    return gain, rate, changed


@jit
def baseline(blue: np.ndarray, red: np.ndarray) -> float:
    """The probability that blue wins."""
    m, n = len(blue), len(red)
    values = np.zeros((1 << m, 1 << n))
    blue_gains, red_gains, reds_living, blues_living = (
        np.zeros(n),
        np.zeros(m),
        np.zeros(n),
        np.zeros(m),
    )
    blue_picks, red_picks = np.zeros(m, np.int64), np.zeros(n, np.int64)
    for blues in range(1, 1 << m):
        values[blues, 0] = 1.0
        for reds in range(1, 1 << n):
            low, high = 0.0, 1.0
            for i in range(m):
                blues_living[i] = blues >> i & 1
                if blues_living[i]:
                    low = max(low, values[blues ^ 1 << i, reds])
            for j in range(n):
                reds_living[j] = reds >> j & 1
                if reds_living[j]:
                    high = min(high, values[blues, reds ^ 1 << j])
            value = (low + high) / 2
            for attempt in range(100):
                for j in range(n):
                    blue_gains[j] = reds_living[j] * (values[blues, reds & ~(1 << j)] - value)
                for i in range(m):
                    red_gains[i] = blues_living[i] * (value - values[blues & ~(1 << i), reds])
                won, fire, moved = _respond(blue, blues, blue_gains, reds_living, blue_picks)
                lost, danger, replied = _respond(red, reds, red_gains, blues_living, red_picks)
                value += (won - lost) / (fire + danger)
                if attempt and not (moved or replied):
                    break
            values[blues, reds] = value
    return values[-1, -1]
