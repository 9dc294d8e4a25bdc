"""Runs to play back, from episodes of a battle or from a simulator's `situation`."""

from collections.abc import Mapping, Sequence
from typing import Any

from mcts_server.analysis.reports.playback import Run


def play_back(episodes: Mapping[str, Any]) -> list[Run]:
    """Play each episode of a battle to its end. Each is shown under its title."""
    runs = []
    for title, episode in episodes.items():
        start = episode.state
        episode.finish()
        runs.append(replayed(title, episode.environment.simulator, start, episode.actions))
    return runs


def replayed(
    title: str,
    battle: Any,
    start: Any,
    actions: Sequence[Any],
    marked: Sequence[Mapping[str, Any]] = (),
) -> Run:
    """The run that these actions make of a state."""
    return Run(title, battle.playback(start, actions), battle.scenario, marked)


def still(title: str, situation: Mapping[str, Any]) -> Run:
    """One frame: what a side knew at a decision, and its orders."""
    entities, time = situation["entities"], situation["time"]
    blank = {"group": None, "type": "", "strength": 1, "seen_at": time, "lost": [], "route": []}
    recording = {
        "sides": ["Own", "Enemy"],
        "entities": [
            blank | {"id": e["id"], "name": str(e["id"]), "side": int(not e["own"])}
            for e in entities
        ],
        "times": [time],
        "strength": [[int(e["alive"]) for e in entities]],
        "objective": None,
        **{axis: [[e[axis] for e in entities]] for axis in "xy"},
        **dict.fromkeys(("shots", "kills", "events", "pictures"), ()),
    }
    shown = {entity["id"] for entity in entities}
    orders = [o | {"units": [o["unit"]]} for o in situation["orders"] if o["unit"] in shown]
    return Run(title, recording, marked=orders)
