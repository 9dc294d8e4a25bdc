"""Judging whole joint actions on seeds that had no say in proposing them."""

import math
from dataclasses import dataclass, field

import numpy as np

from mcts_server.engine.decision import Option
from mcts_server.engine.joint.choices import Choices
from mcts_server.engine.joint.sampler import Sampler, Work
from mcts_server.engine.joint.variants import BLOCK
from mcts_server.engine.rows import ROUNDING
from mcts_server.statistics import least_stderr

# Leads, in standard errors. One difference among zeros gives exactly 1, which must not be enough.
LIKELY, CLEAR = 1.1, 2.5
_DISASTER = 6.0  # standard deviations below the script's mean
_FEWEST = 3  # runs of an entrant
_LEAST, _MOST = 100, 24  # it also has one for each so many iterations: always, and if it is close


@dataclass(eq=False)
class Entrant:
    """A plan, and its returns on the first so many of the race's seeds."""

    plan: np.ndarray
    credit: float = 0.0  # evidence from outside the race that it beats the script, as a lead
    returns: np.ndarray = field(default_factory=lambda: np.zeros(0))
    shock: float = 0.0  # the most that it has lost to the script on a disastrous seed


class Race:
    """Keeps a leader, which is the script's action unless another is likely to beat that."""

    def __init__(self, sampler: Sampler, choices: Choices, script: np.ndarray, seed: int) -> None:
        self._sampler, self._choices, self._seed = sampler, choices, seed
        self.entrants: dict[bytes, Entrant] = {}  # the latest last
        self.script = self.leader = self.enter(script)
        self.noise = 0.0  # the variance of a difference between two runs on one seed
        self._judged = 1  # the seeds on which the leader last won

    def enter(self, plan: np.ndarray) -> Entrant:
        """The entrant with this plan, which keeps its runs if it has raced before."""
        key = plan.tobytes()
        self.entrants[key] = self.entrants.pop(key, Entrant(plan))
        return self.entrants[key]

    def run(self, entrant: Entrant, runs: int) -> Work[None]:
        """Bring an entrant up to this many runs."""
        returns = yield from self._play(entrant, self._seed + np.arange(len(entrant.returns), runs))
        entrant.returns = np.append(entrant.returns, returns)

    def challenge(self, entrant: Entrant, bar: float) -> Work[bool]:
        """It takes over if it is likely to beat the script, and leads the leader by `bar`."""
        if entrant is not self.leader:
            if not (yield from self._leads(entrant, self.leader, bar)):
                return False
        else:  # it may well be the answer, so measure it better
            yield from self.run(entrant, _FEWEST + self._sampler.iterations // _MOST)
        if entrant is not self.script:
            yield from self._try_worst_seed(entrant)
            if not (yield from self._leads(entrant, self.script, LIKELY - entrant.credit)):
                if entrant is self.leader:
                    self.leader, self._judged = self.script, len(self.script.returns)
                return False
        self.leader, self._judged = entrant, len(entrant.returns)
        return True

    def option(self, entrant: Entrant) -> Option:
        """A few equal returns do not show that there is no chance, so others' spread counts too."""
        sampler, returns = self._sampler, entrant.returns[: self._judged]
        action, count = sampler.whole(self._choices.number[entrant.plan]), len(returns)
        if count < 2:
            return Option(action, count, float(returns[0]) if count else None, None)
        error = math.sqrt((returns.var() + (self._variance() + entrant.shock**2) / count) / count)
        error = max(error, least_stderr(sampler.traits.return_width * sampler.random, count))
        unknown = sampler.random and error <= ROUNDING * abs(returns[0])
        return Option(action, count, float(returns.mean()), None if unknown else error)

    def _play(self, entrant: Entrant, seeds: np.ndarray) -> Work[np.ndarray]:
        numbers = self._choices.number[entrant.plan]
        return self._sampler.play(seeds, np.broadcast_to(numbers, (len(seeds), len(numbers))))

    def _variance(self) -> float:
        """Of one entrant's return, pooled over all."""
        samples = [each.returns for each in self.entrants.values() if len(each.returns) > 1]
        squares = sum(len(sample) * sample.var() for sample in samples)
        return float(squares) / max(1, sum(len(sample) - 1 for sample in samples))

    def _try_worst_seed(self, entrant: Entrant) -> Work[None]:
        """The model's runs are many more, and may have met a disaster that the race's have not."""
        sampler, usual = self._sampler, self.script.returns.mean()
        far = sampler.worst_return < usual - _DISASTER * math.sqrt(self._variance())
        if far and sampler.random and self._sampler.iterations > 8 * BLOCK:
            own = yield from self._play(entrant, seeds := np.array([sampler.worst_seed]))
            scripts = yield from self._play(self.script, seeds)
            entrant.shock = max(entrant.shock, scripts.item() - own.item())

    def _leads(self, entrant: Entrant, rival: Entrant, bar: float) -> Work[bool]:
        """Double the runs of both until it is clear whether the lead is above `bar`."""
        iterations = self._sampler.iterations
        runs = max(_FEWEST + iterations // _LEAST if bar < CLEAR else 1, len(entrant.returns))
        most, hopeless = 2 * _FEWEST + iterations // _MOST, bar - 2 * LIKELY
        while True:
            yield from self.run(rival, runs)
            yield from self.run(entrant, runs)
            lead = self._lead(entrant, rival, runs)
            clear = CLEAR * (1 + 1 / runs + 6 / runs**2)  # near enough to Student's t
            enough = min(bar - LIKELY, 0) + clear if bar > -LIKELY else 0
            if runs >= most or not hopeless < lead < enough:
                return lead > bar
            runs = min(2 * runs, most)

    def _lead(self, entrant: Entrant, rival: Entrant, runs: int) -> float:
        """In standard errors. A few equal differences prove little: one more might be as `noise`.

        A shock far greater than any of them counts as one. Against the script, so does the loss
        that a stated range allows, among all the seeds that the search has met.
        """
        sampler, differences = self._sampler, entrant.returns[:runs] - rival.returns[:runs]
        if rival is self.script and sampler.random:
            unmet = sampler.traits.unmet_loss(sampler.worst_return, sampler.player)
            differences -= unmet / (runs + sampler.iterations // BLOCK + 1)
        if abs(rival.shock - entrant.shock) > 2 * np.abs(differences).max():
            differences, runs = np.append(differences, rival.shock - entrant.shock), runs + 1
        if abs(mean := differences.mean()) <= ROUNDING * np.abs(entrant.returns).max():
            return 0.0
        error = math.sqrt(max(differences.var(), self.noise / runs) / max(runs - 1, 1))
        return mean / error if error else math.copysign(math.inf, mean)
