"""Ways of playing, side by side on common random numbers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from mcts_server.analysis.episodes.players import Runs
from mcts_server.analysis.episodes.progress import Meter, Stopped
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.measures import RETURN, differences, summarise
from mcts_server.options import Watch
from mcts_server.statistics import TAIL, Estimate, Reach, Tally, estimate


@dataclass(frozen=True)
class Course:
    """One way of playing, and what came of it."""

    name: str
    value: Estimate
    measures: Mapping[str, Estimate]
    trial: Trial = field(repr=False, compare=False)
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
        own, others = ({RETURN: c.runs.returns, **c.runs.measures} for c in (self, other))
        shared = own.keys() & others.keys()
        return len(shared) > 1 and all(np.array_equal(own[n], others[n], True) for n in shared)


def play_courses(
    trials: Sequence[tuple[str, Trial]], episodes: int, workers: Workers, watch: Watch | None
) -> list[Course]:
    """Play the same episodes of each named trial, or as many as all have when `watch` stops it."""
    batches: dict[Trial, list[Runs]] = {trial: [] for _, trial in trials}
    rounds = pairwise([0, *(2**n for n in range(1, (episodes - 1).bit_length())), episodes])
    spans = [(trial, *numbers) for numbers in rounds for trial in batches]
    with suppress(Stopped):
        for trial, batch in workers.play(spans, Meter(watch, episodes * len(trials))):
            batches[trial].append(batch)
    count = min(sum(len(batch.returns) for batch in each) for each in batches.values())
    if count < 2:
        raise Stopped("the comparison was stopped before two runs of each had ended")
    played = [Runs.join(batches.pop(trial)).part(slice(count)) for _, trial in trials]
    reach = Reach.of([Tally([runs.returns]) for runs in played])
    return [
        Course(name, estimate(r.returns, reach.values), summarise(r.measures), trial, r, reach)
        for (name, trial), r in zip(trials, played, strict=True)
    ]
