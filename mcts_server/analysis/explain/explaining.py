"""Explains a run of any simulator: one with states, one that is replayed, or a scenario."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes import lent
from mcts_server.analysis.episodes.episode import Cast, Words
from mcts_server.analysis.episodes.policies import (
    RANDOM,
    ROLLOUT,
    SCRIPTED,
    check_policy,
    is_replayed,
    script_names,
)
from mcts_server.analysis.episodes.recipes import Recipe, recipe_for
from mcts_server.analysis.explain.explanation import Explanation
from mcts_server.analysis.explain.measuring import Meter, measure_choice, measure_courses
from mcts_server.analysis.explain.moments import Story, lend_story, play_story
from mcts_server.engine.search import read_options
from mcts_server.errors import InputError, unknown
from mcts_server.options import ALGORITHMS, Options, Watch
from mcts_server.simulators.compiled import Compiled
from mcts_server.simulators.lent.contract import Replay
from mcts_server.simulators.lent.futures import Futures
from mcts_server.simulators.lent.jobs import Lender
from mcts_server.simulators.lent.lender import LocalLender
from mcts_server.statistics import check_count, seeds

_RUN = 2  # the purpose of the run's seed
_FOLLOWING = {"iterations": 200, "particles": 100}  # of a search that plays on after an option
_PLAYING = 0.1  # the share of the progress bar that playing the run takes


@dataclass(frozen=True)
class Effort:
    """How much to measure. None asks for more where runs are cheap, and less where they are not."""

    replications: int | None = None  # of each option
    courses: int | None = None  # 0 leaves them out
    most: int = 40  # decisions, from the start
    good: float | None = None  # the least mean return of a good course of action
    disastrous: float | None = None

    def __post_init__(self) -> None:
        if self.replications is not None:
            check_count("replications", self.replications, limits.REPLICATIONS, 10)
        if self.courses:
            check_count("courses", self.courses, limits.COURSES, 10)
        check_count("most", self.most, limits.STEPS)
        marks = [mark for mark in (self.disastrous, self.good) if mark is not None]
        if not all(map(math.isfinite, marks)) or marks != sorted(marks):
            raise InputError("good and disastrous must be finite, and good not the lower")

    def filled(self, replications: int, courses: int) -> "Effort":
        """With these defaults."""
        courses = courses if self.courses is None else self.courses
        return replace(self, replications=self.replications or replications, courses=courses)


def explain(
    simulator: Any,
    policy: str | None = None,
    *,
    then: str | None = None,
    opponent: str | None = None,
    watch: Watch | None = None,
    **settings: Any,
) -> Explanation:
    """Play one run under `policy`, by default the search, and measure each of its decisions.

    `simulator` is a simulator or its name, a `Replay`, or the path of a scenario. `then` is the
    policy that plays on after each option. `settings` are the fields of `Effort` and `Options`.
    """
    effort, options = _read(settings)
    if is_replayed(simulator := _subject(simulator)) or isinstance(simulator, Replay):
        if then not in (None, SCRIPTED) or opponent:
            raise InputError("a replayed simulator plays on by its own script: leave out `then`")
        return _explain_replay(simulator, policy, options, effort, watch)
    name = simulator.name if isinstance(simulator, Recipe) else type(simulator).__name__
    if is_replayed(simulator := simulator.build() if isinstance(simulator, Recipe) else simulator):
        found = explain(simulator, policy, then=then, watch=watch, **vars(effort), **vars(options))
        return replace(found, name=name)
    policy, then = policy or options.algorithm, then or _follower(simulator, options)
    for named in (policy, then, opponent or policy):
        check_policy(simulator, named)
    cast = Cast(simulator, policy, opponent, options)
    brief = min(options.most_iterations, _FOLLOWING["iterations"])
    quick = replace(options, iterations=brief, seconds=None, threads=1)
    follow = Cast(simulator, then, cast.names[-1], quick, particles=_FOLLOWING["particles"])
    compiled = isinstance(simulator, Compiled)
    replications = 100 if follow.factories else 1000 if compiled and follow.one_script else 200
    effort = effort.filled(replications, 200 if compiled and cast.players == 1 else 40)
    meter, seed = Meter(watch), options.seed or 0
    particles = min(10 * (effort.replications or 0), 100_000)  # so that they add little error
    luck = int(seeds(seed, _RUN, 0, 1)[0])
    story = play_story(cast, follow, luck, most=effort.most, particles=particles, watch=meter)
    notes = list(getattr(simulator, "notes", ()))
    if then in ALGORITHMS:
        notes.append(f"The search that plays on has {brief} iterations for each decision.")
    if cast.players > 1:
        notes.append(f"These are player 0's decisions, against the policy {cast.names[1]}.")
    blank = Explanation(name, policy, then, seed, story.total, (), None, notes, Words(simulator))
    return _measured(blank, story, effort, meter)


def _read(settings: dict[str, Any]) -> tuple[Effort, Options]:
    own, searching = ([field.name for field in fields(kind)] for kind in (Effort, Options))
    for name in (name for name in settings if name not in own + searching):
        raise unknown("option", name, own + searching)
    effort = Effort(**{name: settings.pop(name) for name in own if name in settings})
    return effort, read_options(settings)


def _subject(simulator: Any) -> Any:
    return recipe_for(simulator) if isinstance(simulator, str | Path) else simulator


def _follower(simulator: Any, options: Options) -> str:
    """The rule that the search itself rolls out by, or else a baseline, or else a small search."""
    scripts = script_names(simulator)
    return (
        ROLLOUT if ROLLOUT in scripts else options.algorithm if scripts == [RANDOM] else scripts[0]
    )


def _explain_replay(
    subject: Any, policy: str | None, options: Options, effort: Effort, watch: Watch | None
) -> Explanation:
    luck = int(seeds(options.seed or 0, _RUN, 0, 1)[0]) % lent.SEEDS
    replay = subject if isinstance(subject, Replay) else Replay(subject, luck)
    lender = LocalLender.of(replay)
    found = explain_lent(
        lender,
        replay.seed,
        replay.history,
        options,
        policy=policy,
        decisions=replay.decisions,
        hindsight=replay.hindsight,
        watch=watch,
        **vars(effort),
    )
    lender.open(replay.seed, replay.history)
    lender.restore()
    return replace(found, name=type(replay.simulator).__name__)


def explain_lent(
    lender: Lender,
    seed: int,
    history: Sequence[Any],
    options: Options,
    *,
    policy: str | None = None,
    decisions: int | None = None,
    hindsight: bool = False,
    watch: Watch | None = None,
    **effort: Any,
) -> Explanation:
    """Explain the run of a lent simulator that `seed` fixes: `history`, and then `policy`.

    That is an algorithm or "scripted". `effort` holds fields of `Effort`.
    """
    settings, meter = Effort(**effort).filled(200, 40), Meter(watch)
    options, policy = options.seeded(), policy or options.algorithm
    if policy not in (*ALGORITHMS, SCRIPTED):
        raise unknown("policy", policy, (*ALGORITHMS, SCRIPTED))

    def choose(futures: Futures) -> tuple[Any, Any]:
        meter()
        if policy != SCRIPTED:
            decision = lent.search_turn(
                futures, replace(options, algorithm=policy), decisions, meter
            )
            return decision.action, decision
        if futures.present.default is None:
            raise InputError(f"step {len(futures.opening.turns) - 1} has no scripted default")
        return futures.present.default, None

    story = lend_story(lender, seed, history, choose, hindsight=hindsight, most=settings.most)
    notes = [f"The run is that of the simulator's seed {seed}. Futures: {story.futures}."]
    if history:
        notes.append(f"Its first {len(history)} step(s) are the given history.")
    if hindsight:
        notes.append("In hindsight the future is certain, so these values hold for this seed only.")
    if any(moment.scripted is None for moment in story.moments):
        notes.append("Where a turn has no default, the script chooses at random.")
    blank = Explanation(
        "the simulator", policy, SCRIPTED, options.seed or 0, story.total, (), None, notes, Words()
    )
    return _measured(blank, story, settings, meter)


def _measured(blank: Explanation, story: Story, effort: Effort, meter: Meter) -> Explanation:
    if not story.moments:
        raise InputError("there is nothing to explain: the run never had more than one action")
    count, choices, courses = effort.replications or 0, [], None
    for number, moment in enumerate(story.moments, 1):
        meter.fraction = _PLAYING + (1 - _PLAYING) * (number - 1) / (len(story.moments) + 2)
        runs = meter.paced(moment)
        choices.append(measure_choice(moment, runs, number, blank.seed, count, blank.words))
    if effort.courses:
        runs, best = meter.paced(story.moments[0]), choices[0].options[0].value.mean
        marks = effort.disastrous, effort.good
        courses = measure_courses(runs, best, blank.seed, effort.courses, count, marks)
    notes = list(blank.notes)
    if story.choices > len(choices):
        notes.append(f"Only the first {len(choices)} of {story.choices:,} decisions are measured.")
    return replace(blank, decisions=choices, courses=courses, notes=notes)
