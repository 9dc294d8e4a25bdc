"""When each task of a C2SIM order starts and ends, and so the sequence of each performer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from lxml.etree import _Element as Element

from mcts_adapters.c2sim.initialization import Context, texts
from mcts_adapters.c2sim.task_names import as_written
from mcts_adapters.c2sim.times import DAY, date_of, duration_in
from mcts_server import InputError, check_limit, limits
from mcts_server.scenario import Fields, Scenario

Notes = defaultdict[str, list[str]]
"""For each note, the tasks that it is about."""

_AFTER_END, _AFTER_START = ("STREND", "STRENE", "STRENL"), ("STRSTR", "STRSNE", "STRSNL")
_BEFORE = "ENDSNL"  # ends no later than the other starts


class _Link(NamedTuple):
    other: Task
    delay: float = 0.0
    from_start: bool = False  # of the other, and not from its end


@dataclass(eq=False)
class Task:
    """A task, with its times on the scenario's clock."""

    row: Fields
    unit: str
    code: str
    title: str
    written: dict[str, Any]  # what its title says, if we wrote it
    at: float | None = None
    until: float | None = None
    duration: float | None = None
    links: list[_Link] = field(default_factory=list)  # as the order states them
    after: dict[Task, float] = field(default_factory=dict)  # the seconds after the end of each
    before: Task | None = None  # in its performer's sequence
    awaited: bool = False

    @property
    def is_free(self) -> bool:
        """Whether it says nothing of its start."""
        said = self.written.get("after") or self.written.get("when")
        return self.at is None and not self.after and not said


def scheduled(body: Element, scenario: Scenario, notes: Notes) -> list[Task]:
    """The tasks to carry out, with each performer's in their sequence."""
    clock = _Clock(body, scenario, notes)
    tasks = [_task(element, clock) for element in body.iterchildren("{*}Task")]
    handles = {task.row.text("UUID", "").casefold(): task for task in tasks}
    for task in tasks:
        with task.row:
            _link(task, handles, notes)
    tasks = _in_sequence(_chosen(tasks, handles, notes))
    size, starts = 0, set()
    for task in _sorted(tasks):
        _settle(task, scenario.time)
        check_limit("links between tasks", size := size + len(task.after), limits.PLAN_ORDERS)
        start = task.unit.casefold(), task.at, frozenset(task.after.items())
        if start in starts and not (task.is_free or task.written):
            notes["Follows another task with the same start"].append(task.title)
            task.at, task.after = None, {}
        starts.add(start)
        for other in task.after or ([task.before] if task.before and task.is_free else ()):
            other.awaited = True
    return tasks


class _Clock:
    """Puts the instants of an order on the scenario's clock."""

    def __init__(self, body: Element, scenario: Scenario, notes: Notes) -> None:
        self.now, self.notes = scenario.time, notes
        self.stated = scenario.context.time if isinstance(scenario.context, Context) else ""
        self.issued = body.findtext("{*}IssuedTime//{*}IsoDateTime", "")

    def time(self, instant: Element | None, title: str) -> float | None:
        """None if it gives no time, or one that is relative to a task."""
        if instant is None or texts(instant, "EventReference"):
            return None
        if (date := date_of(instant.findtext(".//{*}IsoDateTime", ""))) is None:
            return duration_in(instant) if texts(instant, "IsoTimeDuration") else None
        if (origin := date_of(self.stated)) is None:
            if (origin := date_of(self.issued)) is None:
                raise InputError("it has a date, and neither the scenario nor IssuedTime has one")
            self.notes["Timed from IssuedTime, since the scenario has no date"].append(title)
        if not 0 <= date - origin <= DAY:
            self.notes["Dated before the scenario, or over a day after it"].append(title)
        return self.now + date - origin


def _task(element: Element, clock: _Clock) -> Task:
    if element.find("{*}PerformingEntity") is None and len(element):
        element = element[0]
    with Fields(element, deep=True) as row:
        title = " ".join(element.findtext("{*}Name", "").split()) or row.text("UUID", "")
        code = row.text("TaskActionCode", "") or row.text("TaskNameCode")
        task = Task(row, row.text("PerformingEntity"), code, title, as_written(code, title))
        stated = {  # systems write zeros for an end that they do not give
            "at": clock.time(element.find("{*}StartTime"), title),
            "until": clock.time(element.find("{*}EndTime"), title) or None,
            "duration": duration_in(element.find("{*}Duration")) or None,
        }
    for name, time in stated.items():
        exact = task.written.get(name)  # the elements hold only whole seconds
        agrees = time is None or (exact is not None and abs(exact - time) < 1)
        setattr(task, name, exact if agrees else time)
    if element.find("{*}EndTime//{*}EventReference") is not None:
        clock.notes["Left out, the EndTime of"].append(title)
    return task


def _link(task: Task, handles: Mapping[str, Task], notes: Notes) -> None:
    """Give a task, or the one that it must precede, each link that it states."""
    element, found = task.row.element, []
    for start in element.iterfind("{*}StartTime"):
        from_start = "IntervalStartTime" in texts(start, "TimeReferenceCode")
        code = (_AFTER_START if from_start else _AFTER_END)[0]
        found += [(code, handle, duration_in(start)) for handle in texts(start, "EventReference")]
    for part in element.iterfind("{*}ActionTemporalRelationship"):
        code = part.findtext("{*}ActionTemporalAssociationCode", "").strip().upper()
        handle = part.findtext("{*}TemporalAssociationWithAction", "").strip()
        # "No later than" is met by no delay at all.
        found += [(code, handle, 0.0 if code.endswith("NL") else duration_in(part))] * bool(code)
    for code, handle, delay in found:
        other = handles.get(handle.casefold(), task)
        if code not in (*_AFTER_END, *_AFTER_START, _BEFORE):
            notes["Left out, the ActionTemporalRelationship of"].append(task.title)
        elif other is task:
            if not (task.written.get("after") or task.written.get("when")):
                notes["Not waiting for a task that the order lacks"].append(task.title)
        elif code == _BEFORE:
            other.links.append(_Link(task))
        else:
            task.links.append(_Link(other, delay, code in _AFTER_START))


def _chosen(tasks: Sequence[Task], handles: Mapping[str, Task], notes: Notes) -> list[Task]:
    """One of each set of alternatives, and none of the tasks that wait only for the others."""
    rivals: defaultdict[Task, list[Task]] = defaultdict(list)
    seconds = set()  # those that call themselves an alternative
    for task in tasks:
        for row in map(Fields, task.row.element.iterfind("{*}TaskFunctionalRelation")):
            other = handles.get(row.text("FunctionalAssociationWithTask", "").casefold())
            if other and row.text("TaskFunctionalAssociationCode", "").upper() == "ALT":
                rivals[task].append(other)
                rivals[other].append(task)
                seconds.add(task)
            else:
                notes["Left out, the TaskFunctionalRelation of"].append(task.title)
    dropped: set[Task] = set()
    for first in sorted(tasks, key=seconds.__contains__):
        others = rivals.pop(first, [])
        for other in others:
            others += rivals.pop(other, [])
        dropped |= set(others) - {first}
    for task in _sorted(tasks) if dropped else ():
        links = [link for link in task.links if link.other not in dropped]
        if task in dropped or (task.links and not links):
            notes["Left out, since only one of its alternatives is carried out"].append(task.title)
            dropped.add(task)
        task.links = links
    return [task for task in tasks if task not in dropped]


def _sorted(tasks: Sequence[Task]) -> list[Task]:
    """Each task after those that it is linked to, and after the one before it."""
    graph = {t: [link.other for link in t.links] + ([t.before] if t.before else []) for t in tasks}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise error.args[1][0].row.error("this task waits for one that waits for it") from None


def _in_sequence(tasks: Sequence[Task]) -> list[Task]:
    """By time, and else as in the file; or by time alone, if the links forbid that."""
    start = 0.0, 0
    earliest: dict[Task, tuple[float, int]] = {}  # a time, and the links that lead on from it
    for task in _sorted(tasks):
        times = [(earliest[o][0] + delay, earliest[o][1] + 1) for o, delay, _ in task.links]
        earliest[task] = max(times if task.at is None else [*times, (task.at, 0)], default=start)
    in_file: dict[Task, tuple[float, int]] = {}
    latest: dict[str, tuple[float, int]] = {}
    for task in tasks:
        time, unit = earliest[task], task.unit.casefold()
        time = max(time, latest.get(unit, start)) if task.at is None else time
        in_file[task] = latest[unit] = time
    try:
        return _chained(sorted(tasks, key=in_file.__getitem__))
    except InputError:
        return _chained(sorted(tasks, key=earliest.__getitem__))


def _chained(tasks: list[Task]) -> list[Task]:
    """The tasks, each told which of its performer's is before it. They must not then loop."""
    last: dict[str, Task] = {}
    for task in tasks:
        task.before, last[task.unit.casefold()] = last.get(task.unit.casefold()), task
    _sorted(tasks)
    return tasks


def _settle(task: Task, now: float) -> None:
    """Say a task's start by a time and the ends of others, as theirs already are."""
    for other, delay, from_start in task.links:
        ends = {other: 0.0}
        if from_start:
            task.at = max(task.at or 0, (other.at or now) + delay)
            ends = {other.before: 0.0} if other.before and other.is_free else other.after
        for end, wait in ends.items():
            task.after[end] = max(task.after.get(end, 0), wait + delay)
    if task.at is not None and task.at <= now and "at" not in task.written:
        task.at = None
