"""Judging whole joint actions on seeds that had no say in proposing them."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

# Work asks for runs, by their seeds and the numbers of their actions, and is sent their returns.
Work = Generator[tuple[np.ndarray, np.ndarray], np.ndarray, None]

# Leads, in standard errors. One difference among zeros gives exactly 1, which must not be enough.
_LIKELY, _CLEAR = 1.1, 2.5
_FEWEST = 3
_LEAST, _MOST = 100, 16


@dataclass(eq=False)
class Entrant:
    """A joint action, and its returns on the first so many of the race's seeds."""

    plan: np.ndarray
    numbers: np.ndarray
    returns: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def lead(self, other: "Entrant") -> float:
        """How far it is ahead on the seeds that both have met, in standard errors."""
        runs = min(len(self.returns), len(other.returns))
        differences = self.returns[:runs] - other.returns[:runs]
        mean = differences.sum() / runs
        if abs(mean) <= 1e-12 * np.abs(self.returns).max():  # rounding
            return 0.0
        error = math.sqrt(np.sum((differences - mean) ** 2) / (runs - 1) / runs)
        return mean / error if error else math.copysign(math.inf, mean)


class Race:
    """Keeps a leader, which is the script's action unless another has been seen to beat that."""

    def __init__(self, plan: np.ndarray, numbers: np.ndarray, seed: int) -> None:
        self._seed = seed
        self.entrants: dict[bytes, Entrant] = {}  # the latest last
        self.script = self.leader = self.enter(plan, numbers)

    @property
    def variance(self) -> float:
        """Of one entrant's return, pooled over all."""
        samples = [each.returns for each in self.entrants.values() if len(each.returns) > 1]
        squares = sum(np.sum((sample - sample.mean()) ** 2) for sample in samples)
        return float(squares) / max(1, sum(len(sample) - 1 for sample in samples))

    def enter(self, plan: np.ndarray, numbers: np.ndarray) -> Entrant:
        """The entrant with these actions, which keeps its runs if it has raced before."""
        entrant = self.entrants.pop(numbers.tobytes(), None) or Entrant(plan, numbers)
        entrant.plan = plan
        self.entrants[numbers.tobytes()] = entrant
        return entrant

    def run(self, entrant: Entrant, runs: int) -> Work:
        """Bring an entrant up to this many runs."""
        if len(entrant.returns) < runs:
            seeds = self._seed + np.arange(len(entrant.returns), runs)
            first = np.broadcast_to(entrant.numbers, (len(seeds), len(entrant.numbers)))
            entrant.returns = np.append(entrant.returns, (yield seeds, first))

    def propose(self, entrant: Entrant, spent: int) -> Work:
        """Race the model's best, which has far more runs behind it than the race can give it.

        So it must be likely to beat the script, but takes over from a leader unless likely to lose.
        """
        if entrant is not self.script:
            yield from self._duel(entrant, self.script, spent, -_LIKELY)
        if entrant is not self.script and entrant.lead(self.script) > _LIKELY:
            yield from self.run(self.leader, len(entrant.returns))
            if self.leader.lead(entrant) < _LIKELY:
                self.leader = entrant
        if self.leader not in (entrant, self.script):
            yield from self._duel(self.leader, self.script, spent, -_LIKELY)
        if self.leader is not self.script and self.leader.lead(self.script) < _LIKELY:
            self.leader = self.script
        yield from self.run(self.leader, _FEWEST + spent // _LEAST)

    def challenge(self, entrant: Entrant, spent: int) -> Work:
        """Race an action that did well in one run. It takes over only by a clear lead."""
        if entrant in (self.leader, self.script):
            return
        yield from self._duel(entrant, self.leader, spent, _LIKELY / 2, _FEWEST)
        if entrant.lead(self.leader) > _CLEAR:
            yield from self.propose(entrant, spent)

    def _duel(
        self, entrant: Entrant, rival: Entrant, spent: int, hopeless: float, runs: int = 0
    ) -> Work:
        """Double the runs of both until the lead is clear or `hopeless`, or they are too many."""
        runs = max(runs or _FEWEST + spent // _LEAST, len(entrant.returns))
        most = 2 * _FEWEST + spent // _MOST
        while True:
            yield from self.run(rival, runs)
            yield from self.run(entrant, runs)
            clear = _CLEAR * (1 + 6 / runs**2 + 1 / runs)  # near enough to Student's t
            if runs >= most or not hopeless < entrant.lead(rival) < clear:
                return
            runs = min(2 * runs, most)
