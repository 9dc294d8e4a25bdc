"""Search against a simulator's own script, over the same runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mcts_server import limits
from mcts_server.analysis.compare.paired_runs import Course, play_courses
from mcts_server.analysis.episodes.specs import subject_of
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.reports.report import Report
from mcts_server.measures import as_json
from mcts_server.options import Options, Watch, read_options
from mcts_server.samples import run_notes
from mcts_server.statistics import Estimate
from mcts_server.validation import whole_number

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page


@dataclass(frozen=True)
class Comparison(Report):
    """The same episodes under search and under the script."""

    name: str
    options: Options
    search: Course
    script: Course
    leak: str | None  # how the simulator shows a search its future, if it does
    notes: Sequence[str]  # what was assumed or left out

    @property
    def gain(self) -> Estimate:
        """The return under search less that under the script, episode by episode."""
        return self.search.gain(self.script)

    @property
    def finding(self) -> str:
        """The main result, in a sentence."""
        if self.leak:
            return f"No gain can be claimed: {self.leak}"
        gain, verdict = self.gain, "Search and the script are too close to call"
        if math.isinf(gain.margin):
            verdict = "Nothing shows what a rare outcome would cost the search or the script"
        elif gain.clear:
            verdict = f"Search does {'better' if gain.mean > 0 else 'worse'} than the script"
        return (
            f"{verdict}: it changes the mean return by {gain:+}, over {gain.count:,} paired runs."
        )

    def json(self) -> dict[str, Any]:
        """The estimates, as JSON."""
        return {
            "finding": self.finding,
            **{
                course.name: course.value.json() | {"measures": as_json(course.measures)}
                for course in (self.search, self.script)
            },
            "gain": self.gain.json(),
            "differences": as_json(self.search.differences(self.script)),
            "leak": self.leak,
            "episodes": self.gain.count,
            "seed": self.options.seed,
            "notes": list(self.notes),
        }

    def page(self) -> "Page":
        from mcts_server.analysis.compare.report import search_page

        return search_page(
            self.name, self.finding, self.search, self.script, self.options, self.notes
        )


def compare(
    simulator: Any,
    *,
    episodes: int | None = None,
    opponent: str | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    watch: Watch | None = None,
    **options: Any,
) -> Comparison:
    """Play each of `episodes` runs (100) twice: by a search with these options, and by the script.

    The arguments are those of `play`. Every run goes from the simulator's start to its end.
    """
    episodes = 100 if episodes is None else episodes
    episodes = whole_number("episodes", episodes, 2, limits.REPLICATIONS)
    subject = subject_of(simulator, options)
    settings = read_options(options)
    searching = Trial(subject, settings.algorithm, settings, opponent, refuses_leaks=False)
    with Workers(workers, scheduler) as pool:
        env = pool.players(searching).environment
        scripted = Trial(subject, env.policy_names[0], settings, opponent)
        trials = [("script", scripted), ("search", searching)]
        script, search = play_courses(trials, episodes, pool, watch)
    leak = env.leak() if search.gain(script).mean > 0 else None
    env.put_back()
    notes = run_notes([search.value, script.value], [search.measures, script.measures])
    return Comparison(env.name, settings, search, script, leak, [*env.notes, *notes])
