"""Ways of playing, side by side on common random numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mcts_server.analysis.episodes.players import Runs
from mcts_server.analysis.episodes.progress import Meter
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.measures import differences, summarise
from mcts_server.statistics import TAIL, Estimate, Reach, Tally, estimate

RETURN = "return"


@dataclass(frozen=True)
class Course:
    """One way of playing, and what came of it."""

    name: str
    value: Estimate
    measures: Mapping[str, Estimate]
    runs: Runs = field(repr=False, compare=False)
    reach: Reach = field(repr=False, compare=False)  # of all that it is compared with

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The measures, with the return among them."""
        return {**self.measures, RETURN: self.value}

    def gain(self, other: "Course", tail: float = TAIL) -> Estimate:
        """Its return less another's, run by run. Exactly 0, if they played every run alike."""
        bounds = None if self._alike(other) else self.reach.differences
        return estimate(self.runs.returns - other.runs.returns, bounds, tail)

    def differences(self, other: "Course") -> dict[str, Estimate]:
        """The same for each measure that both have."""
        found = differences(self.runs.measures, other.runs.measures)
        return dict.fromkeys(found, self.gain(other)) if self._alike(other) else found

    def _alike(self, other: "Course") -> bool:
        """Equal returns alone may be chance. With equal measures too, they are the same runs."""
        own, others = self.runs, other.runs
        shared = own.measures.keys() & others.measures.keys()
        return bool(shared) and all(
            np.array_equal(a, b, equal_nan=True)
            for a, b in [
                (own.returns, others.returns),
                *((own.measures[n], others.measures[n]) for n in shared),
            ]
        )


def play_courses(
    trials: Mapping[str, Trial], episodes: int, workers: Workers, meter: Meter
) -> list[Course]:
    """Play the same episodes of each trial."""
    batches: dict[Trial, list[Runs]] = {trial: [] for trial in trials.values()}
    for trial, batch in workers.play([(trial, 0, episodes) for trial in batches], meter):
        batches[trial].append(batch)
    played = [Runs.join(batches.pop(trial)) for trial in trials.values()]
    reach = Reach.of([Tally([runs.returns]) for runs in played])
    return [
        Course(name, estimate(runs.returns, reach.values), summarise(runs.measures), runs, reach)
        for name, runs in zip(trials, played, strict=True)
    ]
