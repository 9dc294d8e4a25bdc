"""Runs of a battle, as the data that a page plays back on a map."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mcts_server.analysis.reports import ground
from mcts_server.analysis.reports.symbols import icon
from mcts_server.analysis.reports.views import views_json
from mcts_server.analysis.reports.words import clock, label
from mcts_server.scenario.types import Scenario

_NAMED = 18  # with more entities than this, events speak of groups
_GROUPS = 24  # and with more groups than this, of sides
_MARGIN = 0.09  # of the view, around all that happens
_AFTERMATH = 0.05  # the share of a run that is shown after the last shot or event


class Event(NamedTuple):
    """A line of a timeline."""

    time: float
    kind: str
    text: str


@dataclass(frozen=True)
class Run:
    """One run. Its `recording` is what `Engagement.playback` gives."""

    title: str
    recording: Mapping[str, Any]
    scenario: Scenario | None = None
    marked: Sequence[Mapping[str, Any]] = ()  # orders to point out, as a situation gives them

    @cached_property
    def times(self) -> np.ndarray:
        """Of the frames."""
        return np.array(self.recording["times"], float)

    @cached_property
    def places(self) -> np.ndarray:
        """`[frame, entity, x and y]`."""
        return np.stack([self.recording["x"], self.recording["y"]], axis=-1).astype(float)

    @cached_property
    def kills(self) -> list[tuple[float, int, int]]:
        """The time, killer and victim of each element that is lost."""
        numbers = {entity["name"]: n for n, entity in enumerate(self.recording["entities"])}
        kills = self.recording["kills"]
        return [(kill["time"], numbers[kill["killer"]], numbers[kill["victim"]]) for kill in kills]

    @property
    def end(self) -> float:
        """When there is no more to see."""
        times = [row["time"] for key in ("shots", "kills", "events") for row in self.recording[key]]
        last = max(times, default=0)
        if last <= self.times[0]:
            return float(self.times[-1])
        return max(last, min(float(self.times[-1]), last + _AFTERMATH * (last - self.times[0])))

    def events(self) -> list[Event]:
        """Orders, first contacts, kills and turning points, in order of time."""
        told = [
            Event(event["time"], event["kind"], event["text"])
            for event in self.recording["events"]
            if event["kind"] not in ("contact", "kill") and event["time"] >= self.times[0]
        ]
        return sorted([*told, *self._contacts(), *self._losses()], key=lambda event: event.time)

    def json(self) -> dict[str, Any]:
        """What `templates/map.js` draws."""
        recording, areas = self.recording, self.scenario.areas if self.scenario else ()
        numbers = {entity["id"]: number for number, entity in enumerate(recording["entities"])}
        shots = [(round(s["time"], 1), s["shooter"], s["target"]) for s in recording["shots"]]
        return {
            "title": self.title,
            "outcome": _outcome(recording.get("measures", {})),
            "areas": list(map(ground.outline, areas)),
            "objective": recording["objective"],
            "entities": list(self._entities()),
            **views_json(recording),
            "shots": shots,
            "kills": self.kills,
            "orders": [
                {
                    "entities": [numbers[unit] for unit in order["units"]],
                    "target": numbers.get(order["target"]),
                    "to": None if order.get("x") is None else [order["x"], order["y"]],
                }
                for order in self.marked
            ],
        }

    @cached_property
    def _names(self) -> list[str]:
        """What events call each entity. A name that both sides use gets the side's before it."""
        entities, sides = self.recording["entities"], self.recording["sides"]
        if len(entities) <= _NAMED:
            return [entity["name"] for entity in entities]
        units = [(sides[e["side"]], e["group"] or e["name"]) for e in entities]
        if len(set(units)) > _GROUPS:
            return [side for side, _ in units]
        uses = Counter(name for _, name in set(units))
        return [name if uses[name] == 1 else f"{side}'s {name}" for side, name in units]

    def _contacts(self) -> Iterator[Event]:
        entities, sides = self.recording["entities"], self.recording["sides"]
        first: dict[str, tuple[float, int]] = {}
        for entity, name in zip(entities, self._names, strict=True):
            if entity["seen_at"] is not None and entity["side"] < 2:  # ours, or an enemy
                contact = entity["seen_at"], int(entity["side"] == 0)
                first[name] = min(contact, first.get(name, contact))
        for name, (time, side) in first.items():
            if time > self.times[0]:
                yield Event(time, "contact", f"{sides[side]} detects {name}")

    def _losses(self) -> Iterator[Event]:
        entities, names = self.recording["entities"], self._names
        alike: dict[Any, list[tuple[float, int]]] = {}  # those that the list cannot tell apart
        for time, killer, victim in self.kills:
            alike.setdefault((clock(time), names[killer], names[victim]), []).append((time, victim))
        for (_, by, of), kills in alike.items():
            time, victim = kills[-1][0], entities[kills[-1][1]]
            whole = of == victim["name"] and victim["strength"] == 1
            text = f"{by} destroys {of}" if whole else f"{by} hits {of}: {len(kills)} lost"
            yield Event(time, "kill" if victim["side"] else "loss", text)

    def _entities(self) -> Iterator[dict[str, Any]]:
        symbols = {e.id: e.symbol for e in self.scenario.entities} if self.scenario else {}
        for number, entity in enumerate(self.recording["entities"]):
            shown = "name", "group", "type", "side", "strength"
            yield {key: entity[key] for key in shown} | {
                "icon": icon(symbols.get(entity["id"], ""), entity["type"]),
                "elements": self.recording["strength"][0][number],
                "route": np.round(entity["route"]).tolist(),
                "track": self._track(self.places[:, number]),
            }

    def _track(self, places: np.ndarray) -> list[list[float]]:
        """Rows of time, x and y: the first, the last, and those at which the velocity changes."""
        velocities = np.diff(places, axis=0) / np.diff(self.times).clip(1e-9)[:, None]
        kept = np.ones(len(places), bool)
        kept[1:-1] = (abs(np.diff(velocities, axis=0)) > 1e-3).any(axis=1)
        return np.c_[self.times, places.round(1)][kept].tolist()


def _outcome(measures: Mapping[str, float]) -> str:
    """How a run ends, in a line."""
    if not measures:
        return ""
    facts = [f"{label(name)} {measures[name]:,.0f}" for name in ("own_losses", "enemy_losses")]
    if (taken := measures.get("objective_taken")) is not None:
        facts.append("objective taken" if taken else "objective not taken")
    return f"This run ends with {', '.join(facts)}"


def playback_json(runs: Sequence[Run]) -> dict[str, Any]:
    """What `templates/playback.js` needs to show runs side by side, on the first one's ground."""
    view, scenario = _view(runs), runs[0].scenario
    kills = [time for run in runs for time, _, _ in run.kills]
    end = max(run.end for run in runs)
    return {
        "sides": runs[0].recording["sides"],
        "start": min(float(run.times[0]) for run in runs),
        "end": end,
        # Late in the fight, where the runs have parted and shots are still flying.
        "opening": float(np.quantile(kills, 0.9, method="higher")) if kills else end,
        "view": view.tolist(),
        "ground": scenario and scenario.terrain and ground.relief(scenario.terrain, view),
        "runs": [run.json() for run in runs],
    }


def _view(runs: Sequence[Run]) -> np.ndarray:
    """The corners of all that takes part. A distant idle entity would shrink that to a dot."""
    active, others = [], []
    for run in runs:
        places = run.places[: np.searchsorted(run.times, run.end) + 1]
        fighting = {shot[end] for shot in run.recording["shots"] for end in ("shooter", "target")}
        active.append(places[0, sorted(fighting)] if fighting else places[0])
        others.append(places.reshape(-1, 2))
        if goal := run.recording["objective"]:
            active.append(np.add((goal["x"], goal["y"]), [[-goal["radius"]], [goal["radius"]]]))
    core, rest = np.vstack(active), np.vstack(others)
    centre, size = (core.min(axis=0) + core.max(axis=0)) / 2, max(np.ptp(core, axis=0).max(), 100)
    points = np.vstack([core, rest[np.hypot(*(rest - centre).T) <= size]])
    margin = _MARGIN * np.maximum(np.ptp(points, axis=0), size / 2)
    return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])
