"""Courses of action in a battle, side by side."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts_server import limits
from mcts_server.analysis.compare.advice import Advice
from mcts_server.analysis.compare.paired_runs import Course, play_courses
from mcts_server.analysis.compare.request import CompareRequest
from mcts_server.analysis.compare.verdicts import Verdict, leading
from mcts_server.analysis.episodes import tables
from mcts_server.analysis.episodes.players import Episode
from mcts_server.analysis.episodes.specs import SimulatorSpec, with_choices
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.reports.report import Report
from mcts_server.engagement.tasks.decide import DecideRequest
from mcts_server.errors import InputError
from mcts_server.measures import as_json
from mcts_server.options import ALGORITHMS, Options, Watch, read_options
from mcts_server.samples import run_notes
from mcts_server.scenario.reading import holds_orders
from mcts_server.simulators.interface import SCRIPTED
from mcts_server.tasks import read_document
from mcts_server.validation import check_limit, whole_number

if TYPE_CHECKING:
    from mcts_server.analysis.reports.page import Page

_EPISODES = 100, 1000  # the least and most by default
_WORK = 100_000  # entities × episodes by default, between those


@dataclass(frozen=True)
class CourseComparison(Report):
    """The courses against each opponent. `courses` are those against the first."""

    advice: Advice
    side: str
    cautions: Sequence[str]  # what was assumed or left out in some courses, and not in all
    notes: Sequence[str]  # and in all

    @property
    def verdicts(self) -> Sequence[Verdict]:
        """One for each opponent."""
        return self.advice.verdicts

    @property
    def courses(self) -> Sequence[Course]:
        """Each has a `name`, a `value`, `measures`, and `gain(other)`."""
        return self.verdicts[0].courses

    @property
    def finding(self) -> str:
        """What to do, and why."""
        return " ".join(self.advice.sentences())

    def json(self) -> dict[str, Any]:
        """What `mcts compare --json` prints."""
        against = {verdict.opponent: _json(verdict) for verdict in self.verdicts}
        first = self.courses[0]
        return {
            "finding": self.finding,
            **against[self.verdicts[0].opponent],
            "against": against,
            "advice": self.advice.json(),
            "side": self.side,
            "policy": first.trial.policy,
            "opponent": first.trial.opponent,
            "episodes": first.value.count,
            "seed": first.trial.options.seed,
            "notes": [*self.cautions, *self.notes],
        }

    def page(self) -> "Page":
        from mcts_server.analysis.compare.report import courses_page

        pair = leading(self.verdicts).ranked[:2]
        # The most typical run: that in which both courses come nearest to their means.
        number = int(np.add(*(abs(c.runs.returns - c.value.mean) for c in pair)).argmin())
        episodes = {c.name: Episode(c.trial.players(), c.trial.seed(number)) for c in pair}
        return courses_page(self.advice, self.side, episodes, self.cautions, self.notes)

    def files(self) -> dict[str, str]:
        """The text of `report.html`, `runs.csv` and `kills.csv`."""
        with (
            tempfile.TemporaryDirectory() as folder,
            tables.RunTables(("course", "opponent")) as rows,
        ):
            for verdict in self.verdicts:
                for course in verdict.courses:
                    rows.add((course.name, verdict.opponent), course.runs)
            rows.save(folder)
            texts = {name: Path(folder, name).read_bytes().decode() for name in tables.FILES}
        return {"report.html": self.html(), **texts}


def _json(verdict: Verdict) -> dict[str, Any]:
    first = verdict.courses[0]
    courses = [
        {
            "name": course.name,
            **course.value.json(),
            "gain": course.gain(first).json(),
            "measures": as_json(course.measures),
            "differences": as_json(course.differences(first)),
        }
        for course in verdict.courses
    ]
    return {"best": verdict.winner and verdict.winner.name, "courses": courses}


def compare_courses(
    files: Sequence[str | Path],
    *,
    workers: int = 1,
    scheduler: str | None = None,
    watch: Watch | None = None,
    **settings: Any,
) -> CourseComparison:
    """Compare scenario files, or files of orders, with the keywords of `mcts compare`."""
    names = "side", "adapter", "policy", "opponent", "episodes"
    given = {name: settings.pop(name, None) for name in names}
    parameters = with_choices(*(settings.pop(n, None) for n in ("parameters", "orders", "assume")))
    given |= {n: read_document(f) for n in ("weapons", "terrain") if (f := settings.pop(n, None))}
    request = CompareRequest(
        tuple(map(read_document, files)),
        parameters=parameters,
        files=True,
        options=read_options(settings),
        **given,
    )
    return perform(request, watch, workers, scheduler)


def perform(
    request: CompareRequest, watch: Watch | None, workers: int = 1, scheduler: str | None = None
) -> CourseComparison:
    """Do what a request asks. If `watch` stops it, the episodes that all courses have count."""
    specs, options = _specs(request), request.options.seeded()
    battles = {name: spec.build() for name, spec in specs.items()}
    first, *_ = battles.values()
    opponents = _opponents(request.opponent) or first.opponents
    policy = request.policy or _default_policy(options, opponents)
    count = len(specs) * len(opponents)
    entities = max((battle.entities for battle in battles.values()), key=len)
    episodes = request.episodes
    if episodes is None:
        searches = {policy, *opponents} & {*ALGORITHMS}
        episodes = int(np.clip(0 if searches else _WORK // len(entities), *_EPISODES))
    episodes = whole_number("episodes", episodes, 2, limits.LOGGED_EPISODES // count)
    elements = sum(entity.strength for entity in entities)
    logged = max(limits.LOGGED_KILLS // (count * elements), 2) if request.files else 0
    trials = []
    for opponent in opponents:
        # A course that is given twice is played once, and so differs from itself by exactly 0.
        distinct = [Trial(spec, policy, options, opponent, logged) for spec in specs.values()]
        trials += [
            (name, next(trial for trial in distinct if trial.simulator == spec))
            for name, spec in specs.items()
        ]
    with Workers(workers, scheduler) as pool:
        courses = play_courses(trials, episodes, pool, watch)
    verdicts = [Verdict(o, [c for c in courses if c.trial.opponent == o]) for o in opponents]
    notes = [note for note in first.notes if all(note in b.notes for b in battles.values())]
    cautions = [
        f"{name}: {caution}"
        for name, battle in battles.items()
        for caution in _cautions(battle, [c for c in courses if c.name == name])
        if caution not in notes
    ]
    chances = [battle.chances for battle in battles.values()]
    if any(each != chances[0] for each in chances):
        notes.append(
            "The files give the enemy's courses different chances. Those of the first count."
        )
    if 0 < logged < episodes:
        notes.append(f"Kills are listed for the first {logged:,} runs of each course.")
    return CourseComparison(Advice(verdicts, chances[0]), first.side, cautions, notes)


def _default_policy(options: Options, opponents: Sequence[str]) -> str:
    """The script, unless there are options for a search that no enemy has a use for."""
    spare = replace(options, seed=None) != Options() and not {*opponents} & {*ALGORITHMS}
    return options.algorithm if spare else SCRIPTED


def _cautions(battle: Any, courses: Sequence[Course]) -> Iterator[str]:
    """Why a course may win or lose for some other reason than its merit."""
    yield from battle.notes
    yield from run_notes([c.value for c in courses], [c.measures for c in courses])


def _opponents(text: str | None) -> list[str]:
    names = (name.strip() for name in (text or "").split(","))
    return list(dict.fromkeys(filter(None, names)))


def _specs(request: CompareRequest) -> dict[str, SimulatorSpec]:
    """A spec for each course, by name. All have the side and the scale of the first."""
    courses = request.courses
    if len(courses) < 2:
        raise InputError(
            "give two files or more: scenarios, or orders for the scenario before them"
        )
    check_limit("courses", len(courses), limits.COMPARED_COURSES)
    if holds_orders(courses[0]):
        raise InputError(f"{courses[0].name} holds orders: give their scenario before them")
    source = DecideRequest(
        courses[0], request.side, request.weapons, request.adapter, terrain=request.terrain
    )
    parameters = with_choices(request.parameters, request.orders, request.assume)
    first = SimulatorSpec(source, parameters).as_reference()
    short = Counter(Path(name).name for name in {course.name for course in courses})
    specs: dict[str, SimulatorSpec] = {}
    for number, (course, spec) in enumerate(zip(courses, first.courses(courses), strict=True), 1):
        name = Path(course.name).name if short[Path(course.name).name] == 1 else course.name
        specs[f"{name} ({number})" if name in specs else name] = spec
    return specs
