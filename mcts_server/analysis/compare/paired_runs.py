"""Ways of playing, side by side on common random numbers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from mcts_server.analysis.episodes.progress import ProgressMeter, Stopped
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.measures import RETURN
from mcts_server.options import Watch
from mcts_server.samples import Sample
from mcts_server.statistics import TAIL, Estimate


@dataclass(frozen=True)
class Course:
    """One way of playing, and what came of it."""

    name: str
    trial: Trial = field(repr=False)
    runs: Sample = field(repr=False)

    @property
    def value(self) -> Estimate:
        """The mean return."""
        return self.runs.value

    @property
    def measures(self) -> Mapping[str, Estimate]:
        """The mean of each."""
        return self.runs.means

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The measures, with the return among them."""
        return {**self.measures, RETURN: self.value}

    def gain(self, other: "Course", tail: float = TAIL) -> Estimate:
        """Its return less another's, run by run."""
        return self.runs.gain(other.runs, tail)

    def differences(self, other: "Course") -> dict[str, Estimate]:
        """The same for each measure that both have."""
        return self.runs.differences(other.runs)


def play_courses(
    trials: Sequence[tuple[str, Trial]], episodes: int, workers: Workers, watch: Watch | None
) -> list[Course]:
    """Play the same episodes of each named trial, or as many as all have when `watch` stops it."""
    batches: dict[Trial, list[Sample]] = {trial: [] for _, trial in trials}
    rounds = pairwise([0, *(2**n for n in range(1, (episodes - 1).bit_length())), episodes])
    spans = [(trial, *numbers) for numbers in rounds for trial in batches]
    with suppress(Stopped):
        for trial, batch in workers.play(spans, ProgressMeter(watch, episodes * len(batches))):
            batches[trial].append(batch)
    count = min(sum(len(batch) for batch in each) for each in batches.values())
    if count < 2:
        raise Stopped("the comparison was stopped before two runs of each had ended")
    played = {trial: Sample.join(each)[:count] for trial, each in batches.items()}
    return [Course(name, trial, played[trial]) for name, trial in trials]
