"""Runs of a battle, as the data that a page plays back on a map."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.reports import ground
from mcts_server.analysis.reports.symbols import icon
from mcts_server.scenario.types import Entity, Scenario

_NAMED = 18  # with more entities than this, events speak of groups
_SPELLS = 25  # kills by one unit of another within this fraction of a run are one event
_MISSES = 5000  # of a run; more are thinned out
_MARGIN = 0.12  # of the view, around all that happens


class Event(NamedTuple):
    """A line of a timeline. Its `kind` is order, contact, kill or loss."""

    time: float
    kind: str
    text: str


@dataclass(frozen=True)
class Run:
    """One run, frame by frame. Entities are numbered as in the `Playback`."""

    title: str
    outcome: str  # in a few words
    times: np.ndarray  # [frame], in seconds
    places: np.ndarray  # [frame, entity, x and y], in metres
    elements: np.ndarray  # [frame, entity]
    detected: np.ndarray  # [frame, entity], by the other side
    shots: np.ndarray  # [shot, time and shooter and target and elements killed]
    orders: Sequence[Mapping[str, Any]] = ()  # to be marked: a situation's, each with its `time`


@dataclass(frozen=True)
class Playback:
    """One run, or two side by side. `entities` of the first of the `sides` are our own."""

    scenario: Scenario
    sides: tuple[str, str]
    entities: Sequence[Entity]
    runs: Sequence[Run]
    objective: tuple[float, float, float] | None = None  # x, y and radius

    def json(self) -> dict[str, Any]:
        """What `templates/playback.js` draws."""
        view, terrain, objective = self._view(), self.scenario.terrain, self.objective
        return {
            "sides": self.sides,
            "start": float(min(run.times[0] for run in self.runs)),
            "end": float(max(run.times[-1] for run in self.runs)),
            "opening": self._opening(),
            "view": view.tolist(),
            "ground": terrain and ground.relief(terrain, view),
            "areas": list(map(ground.outline, self.scenario.areas)),
            "objective": objective and {"at": objective[:2], "radius": objective[2]},
            "entities": list(map(self._entity, self.entities)),
            "runs": list(map(self._run, self.runs)),
        }

    def events(self, run: Run) -> list[Event]:
        """The marked orders, first contacts and kills of a run, in order of time."""
        orders = [Event(o["time"], "order", f"{o['who']}: {o['words']}") for o in run.orders]
        return sorted([*orders, *self._contacts(run), *self._kills(run)], key=lambda e: e.time)

    def _side(self, entity: Entity) -> int:
        return int(entity.side != self.sides[0])

    def _called(self, entity: Entity) -> str:
        if len(self.entities) <= _NAMED:
            return entity.name
        return entity.group or f"{entity.side} {entity.type}".strip()

    def _contacts(self, run: Run) -> Iterator[Event]:
        frames, numbers = np.nonzero(run.detected)
        known = set()
        for frame, number in zip(frames.tolist(), numbers.tolist(), strict=True):
            entity = self.entities[number]
            if (unit := (1 - self._side(entity), self._called(entity))) not in known:
                known.add(unit)
                if frame:
                    text = f"{self.sides[unit[0]]} detects {unit[1]}"
                    yield Event(float(run.times[frame]), "contact", text)

    def _kills(self, run: Run) -> Iterator[Event]:
        spell = float(np.ptp(run.times)) / _SPELLS or 1.0
        counts: Counter[Any] = Counter()
        last = {}
        for time, shooter, target, killed in run.shots[run.shots[:, 3] > 0].tolist():
            killer, victim = self.entities[int(shooter)], self.entities[int(target)]
            key = time // spell, self._called(killer), self._called(victim), self._side(victim)
            counts[key] += int(killed)
            last[key] = time, len(self.entities) <= _NAMED and victim.strength == 1
        for key, count in counts.items():
            (_, by, of, enemy), (time, alone) = key, last[key]
            text = f"{by} destroys {of}" if alone else f"{by} kills {count} of {of}"
            yield Event(time, "kill" if enemy else "loss", text)

    def _opening(self) -> float:
        """The time that the page opens at: well into the fight that follows the marked orders."""
        since = min((o["time"] for run in self.runs for o in run.orders), default=-np.inf)
        kills = np.concatenate([run.shots[run.shots[:, 3] > 0, 0] for run in self.runs])
        kills = kills[kills >= since]
        if not len(kills):
            return float(max(run.times[-1] for run in self.runs))
        return float(np.quantile(kills, 0.75, method="higher"))

    def _view(self) -> np.ndarray:
        """The corners of all that takes part. A distant idle entity would shrink it to a dot."""
        fighting = np.zeros(len(self.entities), bool)
        for run in self.runs:
            fighting[run.shots[:, 1:3].astype(int).ravel()] = True
        if not fighting.any():
            fighting[:] = True
        places = np.concatenate([run.places[run.elements > 0] for run in self.runs])
        active = np.concatenate([run.places[0, fighting] for run in self.runs])
        reach = 1.5 * max(np.ptp(active, axis=0).max(), 100)
        points = [active, places[np.hypot(*(places - active.mean(axis=0)).T) <= reach]]
        if self.objective:
            x, y, radius = self.objective
            points.append(np.array([[x - radius, y - radius], [x + radius, y + radius]]))
        low, high = np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)
        margin = _MARGIN * np.maximum(high - low, max((high - low).max() / 2, 100))
        return np.array([low - margin, high + margin], float)

    def _entity(self, entity: Entity) -> dict[str, Any]:
        route = [(round(point.x), round(point.y)) for point in (entity, *entity.route)]
        names = {"name": entity.name, "group": entity.group, "type": entity.type}
        return names | {"side": self._side(entity), "icon": icon(entity), "route": route}

    def _run(self, run: Run) -> dict[str, Any]:
        numbers = {entity.id: number for number, entity in enumerate(self.entities)}
        sides = np.array(list(map(self._side, self.entities)))
        misses = np.flatnonzero(run.shots[:, 3] == 0)
        dropped = np.setdiff1d(misses, misses[:: 1 + len(misses) // _MISSES])
        return {
            "title": run.title,
            "outcome": run.outcome,
            "tracks": [_track(run, number) for number in range(len(self.entities))],
            "strengths": [_steps(run.times, run.elements[:, sides == side]) for side in (0, 1)],
            "shots": [
                [t, *map(int, rest)] for t, *rest in np.delete(run.shots, dropped, 0).tolist()
            ],
            "orders": [
                {
                    "time": order["time"],
                    "entities": [numbers[unit] for unit in order["units"]],
                    "target": numbers.get(order["target"]),
                    "to": None if order["x"] is None else [order["x"], order["y"]],
                }
                for order in run.orders
            ],
        }


def _track(run: Run, number: int) -> list[list[float]]:
    """Rows of time, x, y, elements and detected: only where the course or the state changes."""
    places, states = run.places[:, number], np.c_[run.elements[:, number], run.detected[:, number]]
    velocities = np.diff(places, axis=0) / np.diff(run.times).clip(1e-9)[:, None]
    kept = np.r_[True, np.diff(states, axis=0).any(axis=1)]
    kept[1:-1] |= (abs(np.diff(velocities, axis=0)) > 0.01).any(axis=1)
    kept[-1] = True
    rows = zip(run.times[kept].tolist(), places[kept].tolist(), states[kept].tolist(), strict=True)
    return [[time, round(x, 1), round(y, 1), *map(int, state)] for time, (x, y), state in rows]


def _steps(times: np.ndarray, elements: np.ndarray) -> list[tuple[float, int]]:
    """A side's strength at the start, and whenever it changes."""
    totals = elements.sum(axis=1)
    kept = np.r_[True, np.diff(totals) != 0]
    return list(zip(times[kept].tolist(), totals[kept].tolist(), strict=True))
