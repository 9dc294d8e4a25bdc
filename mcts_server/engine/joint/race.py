"""Judging whole joint actions on seeds that had no say in proposing them."""

import math
from dataclasses import dataclass, field

import numpy as np

from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.engine.rows import ROUNDING

# Leads, in standard errors. One difference among zeros gives exactly 1, which must not be enough.
_LIKELY, _CLEAR = 1.1, 2.5
_MOST_CREDIT = 1.0  # less than _LIKELY, so that a leader's mean is always above the script's
_BY_CHANCE = 0.7  # how sure a model is of the changes that noise alone has led it to
_DISASTER = 6.0  # standard deviations below the script's mean
_FEWEST = 3  # runs of an entrant
_LEAST, _MOST = 100, 24  # it also has one for each so many iterations: always, and if it is close


@dataclass(eq=False)
class Entrant:
    """A joint action, and its returns on the first so many of the race's seeds."""

    plan: np.ndarray
    numbers: np.ndarray
    credit: float = 0.0  # evidence from outside the race that it beats the script, as a lead
    returns: np.ndarray = field(default_factory=lambda: np.zeros(0))
    shock: float = 0.0  # the most that it has lost to the script on a bad seed
    bad_seed: int = -1  # the last of those that it has met

    def lead(self, other: "Entrant", noise: float, charge: float = 0.0) -> float:
        """How far it is ahead on the seeds that both have met, less `charge`, in standard errors.

        A few equal differences prove little: one more might have the variance `noise`. A shock
        that is far greater than any of them counts as one.
        """
        runs = min(len(self.returns), len(other.returns))
        differences = self.returns[:runs] - other.returns[:runs] - charge
        if abs(other.shock - self.shock) > 2 * np.abs(differences).max():
            differences, runs = np.append(differences, other.shock - self.shock), runs + 1
        mean = differences.sum() / runs
        if abs(mean) <= ROUNDING * np.abs(self.returns).max():
            return 0.0
        squares = max(float(np.sum((differences - mean) ** 2)), noise)
        error = math.sqrt(squares / max(runs - 1, 1) / runs)
        return mean / error if error else math.copysign(math.inf, mean)


class Race:
    """Keeps a leader, which is the script's action unless another is likely to beat that."""

    def __init__(self, sampler: Sampler, plan: np.ndarray, numbers: np.ndarray, seed: int) -> None:
        self._sampler, self._seed = sampler, seed
        self.entrants: dict[bytes, Entrant] = {}  # the latest last
        self.script = self.leader = self.enter(plan, numbers)
        self.noise = 0.0  # the variance of a difference between two runs on one seed
        self._judged = 0

    @property
    def seeds_judged(self) -> int:
        """On how many seeds the leader was last seen to beat the script, if it is not that."""
        return len(self.script.returns) if self.leader is self.script else self._judged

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

    def run(self, entrant: Entrant, runs: int) -> Work[None]:
        """Bring an entrant up to this many runs."""
        if len(entrant.returns) < runs:
            seeds = self._seed + np.arange(len(entrant.returns), runs)
            first = np.broadcast_to(entrant.numbers, (len(seeds), len(entrant.numbers)))
            returns = yield from self._sampler.play(seeds, first)
            entrant.returns = np.append(entrant.returns, returns)

    def propose(self, entrant: Entrant, sureness: float) -> Work[None]:
        """Race the model's best, which has far more runs behind it than the race can give it.

        So it must be likely to beat the script, but takes over from a leader unless likely to lose.
        `sureness` is the gain that the model sees in each of its changes, in standard deviations.
        """
        leader, iterations = self.leader, self._sampler.iterations
        entrant.credit = min(2 * (sureness - _BY_CHANCE), _MOST_CREDIT)
        if entrant is leader:  # it may well be the answer, so measure it better
            yield from self.run(entrant, _FEWEST + iterations // _MOST)
        if (yield from self._beats_script(entrant)):
            yield from self.run(leader, len(entrant.returns))
            if leader.lead(entrant, self.noise) < _LIKELY:
                return self._crown(entrant)
        if leader is not entrant and (yield from self._beats_script(leader)):
            return self._crown(leader)
        yield from self.run(self.script, _FEWEST + iterations // _LEAST)
        self._crown(self.script)

    def challenge(self, entrant: Entrant) -> Work[None]:
        """Race an action that did well in one run. It takes over only by a clear lead."""
        if entrant in (self.leader, self.script):
            return
        yield from self.run(entrant, len(entrant.returns) + 1)
        if entrant.lead(self.leader, self.noise) > 0:
            yield from self._duel(entrant, self.leader, _FEWEST, _LIKELY / 2, 0.0)
            if entrant.lead(self.leader, self.noise) > _CLEAR and (
                yield from self._beats_script(entrant)
            ):
                self._crown(entrant)

    def _crown(self, entrant: Entrant) -> None:
        self.leader, self._judged = entrant, len(entrant.returns)

    def _beats_script(self, entrant: Entrant) -> Work[bool]:
        if entrant is self.script:
            return False
        sampler = self._sampler
        runs = _FEWEST + sampler.iterations // _LEAST
        yield from self._try_worst_seed(entrant)
        yield from self._duel(entrant, self.script, runs, -_LIKELY, entrant.credit)
        seeds = len(entrant.returns) + sampler.iterations // BLOCK  # the model's count too
        unmet = sampler.traits.unmet_loss(sampler.worst_return, sampler.player) * sampler.random
        return entrant.lead(self.script, self.noise, unmet / (seeds + 1)) + entrant.credit > _LIKELY

    def _try_worst_seed(self, entrant: Entrant) -> Work[None]:
        """The model's runs are many more, and may have met a disaster that the race's have not."""
        sampler, usual = self._sampler, self.script.returns.mean()
        far = sampler.worst_return < usual - _DISASTER * math.sqrt(self.variance)
        if far and sampler.random and entrant.bad_seed != sampler.worst_seed:
            entrant.bad_seed, seeds = sampler.worst_seed, np.array([sampler.worst_seed])
            own = yield from sampler.play(seeds, entrant.numbers[None])
            scripts = yield from sampler.play(seeds, self.script.numbers[None])
            entrant.shock = max(entrant.shock, scripts.item() - own.item())

    def _duel(
        self, entrant: Entrant, rival: Entrant, runs: int, hopeless: float, credit: float
    ) -> Work[None]:
        """Double the runs of both until the lead is clear or `hopeless`, or they are too many."""
        runs = max(runs, len(entrant.returns))
        most = 2 * _FEWEST + self._sampler.iterations // _MOST
        while True:
            yield from self.run(rival, runs)
            yield from self.run(entrant, runs)
            clear = _CLEAR * (1 + 1 / runs + 6 / runs**2)  # near enough to Student's t
            if runs >= most or not hopeless < entrant.lead(rival, self.noise) + credit < clear:
                return
            runs = min(2 * runs, most)
