"""Explains a run of any simulator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.episodes.progress import ProgressMeter
from mcts_server.analysis.episodes.specs import SimulatorSpec, subject_of
from mcts_server.analysis.episodes.tables import RunTables
from mcts_server.analysis.explain.battles import both_ways, is_battle, recorded_action, whole_run
from mcts_server.analysis.explain.decision_points import PLAYING, Played, play_run
from mcts_server.analysis.explain.effort import Effort, budgeted, read_settings
from mcts_server.analysis.explain.evaluation import Evaluator
from mcts_server.analysis.explain.findings import Findings, by_importance
from mcts_server.analysis.explain.grading import grade_courses
from mcts_server.analysis.explain.wording import BattleWording, Wording
from mcts_server.analysis.reports.report import Report
from mcts_server.engine.planner import Planner
from mcts_server.errors import InputError
from mcts_server.lending.replay import any_environment
from mcts_server.options import ALGORITHMS, Watch
from mcts_server.samples import run_notes
from mcts_server.simulators.interface import RANDOM, ROLLOUT, SCRIPTED, Environment
from mcts_server.statistics import seeds
from mcts_server.tasks import Result

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page

_RUN = 2  # the purpose of the run's seed
_FOLLOWING = {"iterations": 200, "particles": 100}  # of a search that plays on after an option
_PARTICLES = 10  # for each replication, so that they add little error
_MOST_PARTICLES = 100_000


@dataclass(frozen=True)
class Explanation(Findings, Report):
    """Findings that can be written as a page, and as tables of the runs behind them."""

    played: Played
    players: Players  # who play on after an option

    def page(self) -> "Page":
        from mcts_server.analysis.explain.report import explanation_page  # with matplotlib

        maps = both_ways(self, self.played.episode.environment, self.players)
        return explanation_page(self, *maps, whole_run(self.played))

    def save_tables(self, folder: str | Path, watch: Watch | None = None) -> None:
        """Write `runs.csv` and `kills.csv`, for the runs of the two options in the finding."""
        contrast, meter = self.contrast, ProgressMeter(watch)
        with RunTables(["decision", "option", "action"]) as tables:
            for name, option in ("better", contrast.better), ("worse", contrast.worse):
                point, action = contrast.decision.point, option.action
                runs = point.play(self.players, contrast.seeds, action, meter, kills=True)
                tables.add((contrast.decision.number, name, option.words), runs)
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
    subject, meter = subject_of(simulator, settings), ProgressMeter(watch)
    effort, options = read_settings(settings)
    if isinstance(subject, SimulatorSpec):
        env, name, recorded = any_environment(subject.build()), subject.name, subject.recorded
    else:
        env, recorded = any_environment(subject), None
        name = env.name
    if recorded and options.seed is None:
        options = replace(options, seed=recorded["seed"])
    options, policy = budgeted(options, env).seeded(), policy or options.algorithm
    for named in filter(None, (then, policy)):  # each has a say in how a battle's side is divided
        env = Players(env, named, opponent).environment
    env, start, given = _beginning(env, recorded)
    players = Players(env, policy, opponent, options)
    follow = _follower(players, then)

    run_seed = int(seeds(options.seed or 0, _RUN, 0, 1)[0])
    episode = Episode(players, run_seed, start, search_seed=options.seed)
    particles = min(_PARTICLES * effort.runs(follow), _MOST_PARTICLES)
    belief = Planner(players.environment, particles=particles, **vars(options))
    played = play_run(episode, given, belief, follow.names[0], effort.most, meter)
    if not played.points:
        raise InputError("there is nothing to explain: the run never had more than one action")
    return _measured(name, played, follow, effort, meter)


def _beginning(env: Any, recorded: Result | None) -> tuple[Environment, Any, Sequence[Any]]:
    """Where the run is played, its first state if that is fixed, and its first moves."""
    if recorded:
        battle, action = recorded_action(env, recorded)
        return any_environment(battle), None, action
    if point := env.given_state:
        return env, env.point(point.seed), point.history
    return env, None, ()


def _measured(
    name: str, played: Played, follow: Players, effort: Effort, meter: ProgressMeter
) -> Explanation:
    players = played.episode.players
    env, seed = players.environment, players.options.seed or 0
    count = effort.runs(follow, len(played.points))
    wording = BattleWording(env) if is_battle(env) else Wording(env)
    evaluator, decisions = Evaluator(follow, wording, seed, meter), []
    for number, point in enumerate(played.points, 1):
        decisions.append(evaluator.decision(point, number, count))
        meter.fraction = PLAYING + (1 - PLAYING) * number / (len(played.points) + 2)
    contrast = evaluator.contrast(by_importance(decisions)[0], effort.runs(follow))
    marks = effort.disastrous, effort.good
    courses = None
    if effort.courses and math.isfinite(contrast.gain.margin):
        courses = grade_courses(evaluator, decisions[0], effort.courses, count, marks)
    leak = env.leak()
    env.put_back()
    pair = contrast.better, contrast.worse
    values = [option.value for decision in decisions for option in decision.options]
    return Explanation(
        name=name,
        policy=players.names[0],
        then=follow.names[0],
        seed=seed,
        total=played.episode.earned,
        decisions=decisions,
        contrast=contrast,
        courses=courses,
        leak=leak,
        notes=[
            *_notes(played, follow),
            *run_notes(values, [o.measures for o in pair]),
        ],
        wording=wording,
        played=played,
        players=follow,
    )


def _follower(players: Players, then: str | None) -> Players:
    """Who plays on: by default the search's rollout policy, or else a script, or a small search."""
    env, options = players.environment, players.options
    scripts = env.policy_names
    if env.traits.lent and (then or scripts[0]) not in scripts:
        raise InputError("a lent simulator plays on by its own script: leave out `then`")
    if then is None:
        searches = scripts == [RANDOM] and not env.traits.lent
        then = options.algorithm if searches else ROLLOUT if ROLLOUT in scripts else scripts[0]
    iterations = min(options.most_iterations, _FOLLOWING["iterations"])
    quick = replace(options, iterations=iterations, seconds=None, threads=1)
    # Options are judged against the enemy that a battle's side assumes, who is part of its belief.
    opponent = SCRIPTED if is_battle(env) else players.names[-1] if players.names[1:] else None
    return Players(env, then, opponent, quick, particles=_FOLLOWING["particles"])


def _notes(played: Played, follow: Players) -> list[str]:
    env: Any = played.episode.environment
    names = played.episode.players.names
    notes = env.notes
    if env.traits.lent:
        seed = played.episode.state.seed
        notes.append(f"The run is that of the simulator's seed {seed}. Futures: {env.futures}.")
        if env.futures == "hindsight":
            notes.append("In hindsight the future is certain, so values hold for this seed only.")
    if follow.names[0] in ALGORITHMS:
        notes.append(f"The search that plays on has {follow.options.iterations} iterations a move.")
    if is_battle(env):
        battle = env.simulator
        notes.append(
            f"What the enemy really does: {battle.opponent}. What {battle.side} assumes of him, "
            f"and judges its options by: {battle.assume}."
        )
    elif names[1:]:
        notes.append(f"These are player 0's decisions, against the policy {names[1]}.")
    if played.choices > (measured := len(played.points)):
        notes.append(f"Only the first {measured} of {played.choices:,} decisions are measured.")
    return notes
