"""Search against a simulator's own script, over the same runs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.episodes.lent import lent_episode
from mcts_server.analysis.episodes.policies import SCRIPTED, is_replayed
from mcts_server.analysis.episodes.progress import Meter
from mcts_server.analysis.episodes.trials import EPISODES, Trial
from mcts_server.analysis.reports.report import Report
from mcts_server.engine.search import read_options
from mcts_server.options import Options, Watch
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.jobs import Lender
from mcts_server.simulators.lent.lender import LocalLender
from mcts_server.statistics import Estimate, Reach, Tally, check_count, estimate, seeds

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page

_DEFAULT_EPISODES = 100


@dataclass(frozen=True)
class Comparison(Report):
    """The return of each episode under search and under the script."""

    name: str
    options: Options
    searched: np.ndarray = field(repr=False, compare=False)
    scripted: np.ndarray = field(repr=False, compare=False)
    # How often the search met each choice of the script with each of its own.
    choices: Mapping[tuple[str, str], int] = field(default_factory=dict)

    @cached_property
    def _reach(self) -> Reach:
        return Reach.of([Tally([self.searched]), Tally([self.scripted])])

    @property
    def search(self) -> Estimate:
        """The mean return under search."""
        return estimate(self.searched, self._reach.values)

    @property
    def script(self) -> Estimate:
        """The mean return under the script."""
        return estimate(self.scripted, self._reach.values)

    @property
    def gain(self) -> Estimate:
        """The first less the second, episode by episode."""
        return estimate(self.searched - self.scripted, self._reach.differences)

    @property
    def finding(self) -> str:
        """The main result, in a sentence."""
        gain, verdict = self.gain, "Search and the script are too close to call"
        if gain.low > 0 or gain.high < 0:
            verdict = f"Search does {'better' if gain.low > 0 else 'worse'} than the script"
        return (
            f"{verdict}: it changes the mean return by {gain:+}, over {gain.count:,} paired runs."
        )

    def json(self) -> dict[str, Any]:
        """The estimates, as JSON."""
        estimates = {name: getattr(self, name).json() for name in ("search", "script", "gain")}
        facts = {"episodes": len(self.searched), "seed": self.options.seed}
        return {"finding": self.finding, **estimates, **facts}

    def page(self) -> "Page":
        from mcts_server.analysis.compare.report import comparison_page

        return comparison_page(self)


def compare(
    simulator: Any, *, episodes: int = _DEFAULT_EPISODES, watch: Watch | None = None, **options: Any
) -> Comparison:
    """Play each of `episodes` runs twice: by search with these `Options`, and by the script."""
    settings = read_options(options)
    replay = Replay(simulator, 0) if is_replayed(simulator) else simulator
    if isinstance(replay, Replay):
        lender = LocalLender.of(replay)
        found = compare_lent(
            lender, settings, episodes=episodes, decisions=replay.decisions, watch=watch
        )
        return replace(found, name=type(replay.simulator).__name__)
    check_count("episodes", episodes, limits.REPLICATIONS, 2)
    script, search = (
        Trial(simulator, p, settings).prepare() for p in (SCRIPTED, settings.algorithm)
    )
    meter, searched = Meter(watch), np.empty(episodes)
    for number in range(episodes):
        meter.done, meter.fraction = number, number / episodes
        meter()
        searched[number] = search(number, number + 1).returns[0]
    return Comparison(type(simulator).__name__, settings, searched, script(0, episodes).returns)


def compare_lent(
    lender: Lender,
    options: Options,
    *,
    episodes: int | None = None,
    decisions: int | None = None,
    watch: Watch | None = None,
) -> Comparison:
    """The same for a lent simulator. Runs start at its beginning, on seeds from `options.seed`."""
    episodes = _DEFAULT_EPISODES if episodes is None else episodes
    check_count("episodes", episodes, limits.REPLICATIONS, 2)
    options, meter = options.seeded(), Meter(watch)
    searched, scripted = np.empty(episodes), np.empty(episodes)
    choices: Counter[tuple[str, str]] = Counter()
    for number, seed in enumerate(seeds(options.seed or 0, EPISODES, 0, episodes).tolist()):
        meter.done, meter.fraction = number, number / episodes
        meter()
        own = replace(options, seed=seed)
        scripted[number] = lent_episode(lender, seed, SCRIPTED, own).total
        run = lent_episode(lender, seed, options.algorithm, own, decisions, meter)
        searched[number] = run.total
        pairs = zip(run.defaults, run.actions, strict=True)
        choices.update((str(usual), str(action)) for usual, action in pairs if usual is not None)
    return Comparison("the simulator", options, searched, scripted, choices)
