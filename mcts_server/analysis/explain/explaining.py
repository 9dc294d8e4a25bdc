"""Explains a run of any simulator."""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcts_server import limits
from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.episodes.progress import Meter
from mcts_server.analysis.episodes.recipes import Recipe, subject_of
from mcts_server.analysis.episodes.tables import RunTables
from mcts_server.analysis.explain.battles import is_battle, playbacks, recorded_action
from mcts_server.analysis.explain.courses import grade_courses
from mcts_server.analysis.explain.findings import Findings, by_importance
from mcts_server.analysis.explain.measuring import Trials
from mcts_server.analysis.explain.moments import PLAYING, Played, play_run
from mcts_server.analysis.explain.wording import BattleWording, Wording
from mcts_server.analysis.reports.report import Report
from mcts_server.engine.planner import Planner
from mcts_server.errors import InputError, unknown
from mcts_server.options import ALGORITHMS, DEFAULT_ITERATIONS, Options, Watch
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interface import RANDOM, ROLLOUT, SCRIPTED, Environment
from mcts_server.statistics import check_count, seeds
from mcts_server.tasks import Result

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page

_RUN = 2  # the purpose of the run's seed
_FOLLOWING = {"iterations": 200, "particles": 100}  # of a search that plays on after an option
_RUNS = 12_000  # that a battle gets in all: more if they take under _QUICK, or fewer
_QUICK, _PATIENT = 4.0, 120.0  # seconds
_SEARCHES = 25  # a search gets this fraction of the runs
_SETS = 12  # of replications that one decision takes, with its screening
_LEAST = 30  # iterations, and replications
_PARTICLES = 10  # for each replication, so that they add little error


@dataclass(frozen=True)
class Effort:
    """How much to measure, and how to grade."""

    replications: int | None = None  # of each option; by default, more where runs are cheap
    courses: int = 8  # the most to grade
    most: int = 40  # decisions, from the start
    good: float | None = None  # the least mean return of a good course of action
    disastrous: float | None = None

    def __post_init__(self) -> None:
        if self.replications is not None:
            check_count("replications", self.replications, limits.REPLICATIONS, 10)
        check_count("courses", self.courses, limits.COURSES, 0)
        check_count("most", self.most, limits.STEPS)
        marks = [mark for mark in (self.disastrous, self.good) if mark is not None]
        if not all(map(math.isfinite, marks)) or marks != sorted(marks):
            raise InputError("good and disastrous must be finite, and good not the lower")


@dataclass(frozen=True)
class Explanation(Findings, Report):
    """Findings that can be written as a page, and as tables of the runs behind them."""

    played: Played
    players: Players  # who play on after an option

    def page(self) -> "Page":
        from mcts_server.analysis.explain.report import explanation_page  # with matplotlib

        return explanation_page(self, *playbacks(self, self.played, self.players))

    def save_tables(self, folder: str | Path, watch: Watch | None = None) -> None:
        """Write `runs.csv` and `kills.csv`, for the runs of the two options in the finding."""
        contrast, meter = self.contrast, Meter(watch)
        with RunTables(["decision", "option", "action"]) as tables:
            for name, option in ("better", contrast.better), ("worse", contrast.worse):
                moment, action = contrast.choice.moment, option.action
                runs = moment.play(self.players, contrast.seeds, action, meter, kills=True)
                tables.add((contrast.choice.number, name, option.words), runs)
            tables.save(folder)
        self.players.environment.put_back()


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

    `simulator` is a simulator or its name, a `Replay`, or the path of a scenario or a record.
    `then` is the policy that plays on after each option. `settings` are the fields of `Effort` and
    `Options`, and those that say how to read a scenario, such as `side` and `terrain`.
    """
    subject, meter = subject_of(simulator, settings), Meter(watch)
    effort, options = _read(settings)
    world = environment(subject.build() if isinstance(subject, Recipe) else subject)
    name = subject.name if isinstance(subject, Recipe) else _name(world)
    recorded = subject.recorded if isinstance(subject, Recipe) else None
    options = _budgeted(options, world, recorded)
    if then:  # it may give orders to other parts of a side than the policy would
        world = Players(world, then, opponent).environment
    players, given = Players(world, policy or options.algorithm, opponent, options), ()
    if recorded:
        battle, given = recorded_action(players.environment, recorded)
        players = Players(battle, players.names[0], opponent, options)
    follow = _follower(players, then)
    world, seed = players.environment, options.seed or 0

    start = None
    if point := world.given_state:
        start, given = world.point(point.seed), point.history
    episode = Episode(players, int(seeds(seed, _RUN, 0, 1)[0]), start, search_seed=seed)
    particles = min(_PARTICLES * (effort.replications or _replications(follow)), 100_000)
    belief = Planner(world, particles=particles, **vars(options))
    played = play_run(episode, given, belief, follow.names[0], effort.most, meter)
    if not played.moments:
        raise InputError("there is nothing to explain: the run never had more than one action")

    count = effort.replications or _replications(follow, len(played.moments))
    wording = BattleWording(world) if is_battle(world) else Wording(world)
    trials, decisions = Trials(follow, wording, seed, meter), []
    for number, moment in enumerate(played.moments, 1):
        decisions.append(trials.choice(moment, number, count))
        meter.fraction = PLAYING + (1 - PLAYING) * number / (len(played.moments) + 2)
    contrast = trials.contrast(
        by_importance(decisions)[0], max(count, effort.replications or _replications(follow))
    )
    marks = effort.disastrous, effort.good
    courses = None
    if effort.courses:
        courses = grade_courses(trials, decisions[0], effort.courses, count, marks)
    leak = world.leak() if contrast.choice.mattered else None
    world.put_back()
    return Explanation(
        name=name,
        policy=players.names[0],
        then=follow.names[0],
        seed=seed,
        total=episode.earned,
        decisions=decisions,
        contrast=contrast,
        courses=courses,
        leak=leak,
        notes=_notes(played, follow),
        wording=wording,
        played=played,
        players=follow,
    )


def _read(settings: dict[str, Any]) -> tuple[Effort, Options]:
    own, searching = ([field.name for field in fields(kind)] for kind in (Effort, Options))
    for name in (name for name in settings if name not in own + searching):
        raise unknown("option", name, own + searching)
    effort = {name: value for name in own if (value := settings.pop(name, None)) is not None}
    return Effort(**effort), Options(**settings)


def _name(world: Environment) -> str:
    return "the simulator" if world.simulator is None else type(world.simulator).__name__


def _follower(players: Players, then: str | None) -> Players:
    """Who plays on: by default the search's rollout policy, or else a script, or a small search."""
    world, options = players.environment, players.options
    scripts = world.policy_names
    if world.traits.lent and (then or scripts[0]) not in scripts:
        raise InputError("a lent simulator plays on by its own script: leave out `then`")
    if then is None:
        searches = scripts == [RANDOM] and not world.traits.lent
        then = options.algorithm if searches else ROLLOUT if ROLLOUT in scripts else scripts[0]
    iterations = min(options.most_iterations, _FOLLOWING["iterations"])
    quick = replace(options, iterations=iterations, seconds=None, threads=1)
    # Options are judged against the enemy that a battle's side assumes, who is part of its belief.
    opponent = SCRIPTED if is_battle(world) else players.names[-1] if players.names[1:] else None
    return Players(world, then, opponent, quick, particles=_FOLLOWING["particles"])


def _affordable(world: Environment) -> float:
    """How many runs to plan on, by what the simulator says that one costs and not by the clock."""
    if not (seconds := world.optional("run_seconds")):
        return math.inf
    return max(_QUICK / seconds, min(_RUNS, _PATIENT / seconds))


def _budgeted(options: Options, world: Environment, recorded: Result | None) -> Options:
    """With a seed, a record's if there is one, and with iterations that allow for their cost."""
    if recorded and options.seed is None:
        options = replace(options, seed=recorded["seed"])
    if (options.iterations, options.seconds, options.max_nodes) == (None, None, None):
        iterations = min(DEFAULT_ITERATIONS, _affordable(world) / _SEARCHES)
        options = replace(options, iterations=max(_LEAST, int(iterations)))
    return options.seeded()


def _replications(follow: Players, decisions: int = 1) -> int:
    world = follow.environment
    usual = 100 if not all(follow.scripts) else 1000 if world.traits.compiled else 200
    return max(_LEAST, int(min(usual, _affordable(world) / (_SETS * (decisions + 1)))))


def _notes(played: Played, follow: Players) -> list[str]:
    world, names = follow.environment, played.episode.players.names
    notes = list(world.optional("notes", ()))
    if world.traits.lent:
        seed = played.episode.state.seed
        notes.append(f"The run is that of the simulator's seed {seed}. Futures: {world.futures}.")
        if world.futures == "hindsight":
            notes.append("In hindsight the future is certain, so values hold for this seed only.")
    if follow.names[0] in ALGORITHMS:
        notes.append(f"The search that plays on has {follow.options.iterations} iterations a move.")
    if is_battle(world):
        battle = played.episode.environment.simulator
        notes += battle.scenario.notes
        notes.append(
            f"What the enemy really does: {battle.opponent}. What {battle.side} assumes of him, "
            f"and judges its options by: {battle.assume}."
        )
    elif names[1:]:
        notes.append(f"These are player 0's decisions, against the policy {names[1]}.")
    if played.choices > (measured := len(played.moments)):
        notes.append(f"Only the first {measured} of {played.choices:,} decisions are measured.")
    return notes
