"""A run played again with its events logged: its kills, and frames for a playback.

A state holds the random numbers of the rest of its run, so the same actions give the same run.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mcts_server.engagement.battle.state import (
    BREAK,
    DEAD,
    DEATH,
    GONE,
    HELD,
    LEG,
    LOST,
    PHASE,
    REPORTED,
    SHOT,
    STATUS,
    UNKNOWN,
    State,
)
from mcts_server.engagement.battle.tables import ENEMY, OTHER, Event
from mcts_server.engagement.command.directives import OVER
from mcts_server.engagement.snapshots import believed_places, places
from mcts_server.errors import unknown
from mcts_server.native import Rng, address_of, call, jit

KILL_COLUMNS = (
    *("time", "killer", "killer_side", "killer_type", "weapon"),
    *("victim", "victim_side", "victim_type", "range", "x", "y"),
)
_SHOTS = 5000  # in a playback
_PICTURES = 24
_STATUSES = {HELD: "held", REPORTED: "reported", LOST: "lost", GONE: "gone", DEAD: "dead"}


class _Change(NamedTuple):
    """Of what a picture has of an enemy."""

    time: float
    picture: int
    enemy: int
    status: int
    x: float
    y: float
    seen: float  # when he was there
    news: bool  # or else it had that at the start


class _Run(NamedTuple):
    log: np.ndarray  # of `Event` rows
    end: State
    reward: float
    decisions: list[tuple[float, int, list[int]]]  # the time, the side and the action numbers


def _replay(model: Any, start: State, actions: Sequence[Any], policy: str, whole: bool) -> _Run:
    """Unless the `whole` run is wanted, only its kills are logged, and no later decisions."""
    known = {"default": model.method("policy"), "rollout": model.method("policy"), **model.policies}
    if policy not in known:
        raise unknown("policy", policy, known)
    choose, apply = model.compilation("policy", known[policy]), model.compilation("apply")
    rng, room = Rng(0), (64 if whole else 2) * len(model.entities)
    while True:
        forces = model.forces.replace(log=Event.empty(room), logs=-1 if whole else DEATH)
        logging, state, reward = model.using(forces=forces), start.copy(), 0.0
        decisions: list[tuple[float, int, list[int]]] = []
        while state.part != OVER:
            if state.given == 0 or not decisions:
                if len(decisions) >= len(actions) and not whole:
                    _finish(logging._address, state, address_of(choose), address_of(apply), rng)
                    break
                given = actions[len(decisions)] if len(decisions) < len(actions) else ()
                numbers = {n // model.width % len(model.parts): n for n in map(model.number, given)}
                decisions.append((state.time, state.side, []))
            number = numbers.get(state.part)
            number = choose.entry_point(logging, state, rng) if number is None else number
            decisions[-1][2].append(number)
            reward = apply.entry_point(logging, state, number, rng)
        if forces.logged <= room:
            return _Run(forces.log[: forces.logged], state, float(np.ravel(reward)[0]), decisions)
        room = forces.logged


@jit
def _finish(sim: int, state: State, policy: int, apply: int, rng: Any) -> None:
    """Play to the end, with a simulator and two of its methods given by address."""
    action, rewards = np.zeros(1, np.int64), np.zeros(2)
    while state.part != OVER:
        call(policy, action, (sim, state, rng))
        call(apply, rewards, (sim, state, action[0], rng))


def kills(model: Any, state: State, actions: Sequence[Any], policy: str) -> list[dict[str, Any]]:
    """A row of `KILL_COLUMNS` for each element that is killed."""
    return _kills(model, _replay(model, state, actions, policy, False).log)


def _weapon(model: Any, shooter: int, slot: int) -> str:
    return str(model.entities[shooter].weapons[slot - model.roster.first_slot[shooter]].name)


def _kills(model: Any, log: np.ndarray) -> list[dict[str, Any]]:
    rows = []
    for _, time, by, of, slot, x, y, distance in log[log["event"] == DEATH].tolist():
        killer, victim, names = model.entities[by], model.entities[of], model.names
        row = (
            *(round(model.scenario.time + time, 3), names[killer.id], killer.side, killer.type),
            *(_weapon(model, by, slot), names[victim.id], victim.side, victim.type),
            *(round(distance, 1), round(x, 1), round(y, 1)),
        )
        rows.append(dict(zip(KILL_COLUMNS, row, strict=True)))
    return rows


def playback(
    model: Any, state: State, actions: Sequence[Any], policy: str, frames: int
) -> dict[str, Any]:
    """The truth frame by frame, with when the other side found each entity, and lost it."""
    run, origin = _replay(model, state, actions, policy, True), model.scenario.time
    log, area = run.log, model.intent.area
    last = min(run.end.time, 1.05 * log["time"].max(initial=0))
    last = (
        run.end.time if last <= state.time or (run.end.entities["until"] < np.inf).any() else last
    )
    times = np.linspace(state.time, last, frames)
    x, y = _positions(state, run, times)
    strength = np.tile(state.entities["strength"], (frames, 1))
    for time, victim in log[log["event"] == DEATH][["time", "subject"]].tolist():
        strength[min(np.searchsorted(times, time, "right"), frames - 1) :, victim] -= 1
    changes, parties = _changes(state, log), model.roster.parties
    seen_at, lost = _sightings(model, changes, origin)
    routes = _routes(model, state)
    shots = log[log["event"] == SHOT]
    shots = shots[:: 1 + len(shots) // _SHOTS][["time", "actor", "subject", "slot"]].tolist()
    events = sorted(_events(model, run, changes), key=lambda event: event[0])
    return {
        "sides": _party_names(model),
        "entities": [
            {"id": e.id, "name": model.names[e.id], "side": parties[n], "type": e.type}
            | {"group": e.group, "strength": e.strength, "route": routes[n]}
            | {"box": e.box and [e.box.min_x, e.box.min_y, e.box.max_x, e.box.max_y]}
            | {"sensor_range": e.sensor_range, "seen_at": seen_at.get(n), "lost": lost[n]}
            | {"weapon_range": max([w.max_range for w in e.weapons], default=0)}
            for n, e in enumerate(model.entities)
        ],
        "pictures": _pictures(model, changes, origin),
        "times": (origin + times).tolist(),
        "x": x.tolist(),
        "y": y.tolist(),
        "strength": strength.tolist(),
        "shots": [
            {"time": origin + time, "shooter": by, "target": of, "weapon": _weapon(model, by, slot)}
            for time, by, of, slot in shots
        ],
        "kills": _kills(model, log),
        "events": [
            {"time": origin + time, "kind": kind, "side": side, "text": text}
            for time, kind, side, text in events
        ],
        "objective": area and {"x": area.x, "y": area.y, "radius": area.radius},
        "reward": run.reward,
        "measures": {n: v for n, v in model.measures(run.end).items() if not np.isnan(v)},
    }


def _positions(start: State, run: _Run, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x and y, each `[frame, entity]`. Between the starts of its legs, an entity moves evenly."""
    turns = [[(start.time, at)] for at in places(start).tolist()]
    for time, x, y, number in run.log[run.log["event"] == LEG][
        ["time", "x", "y", "actor"]
    ].tolist():
        turns[number].append((time, complex(x, y)))
    paths = [
        np.interp(times, [time for time, _ in own] + [run.end.time], [at for _, at in own] + [end])
        for own, end in zip(turns, places(run.end).tolist(), strict=True)
    ]
    return np.real(paths).T, np.imag(paths).T


def _routes(model: Any, start: State) -> list[list[list[float]]]:
    """The points of what is left of each entity's plan or course; or else its own route."""
    orders, routes = model.plan_book.orders, []
    for entity, (step, following, last, _) in zip(
        model.entities, start.progress.tolist(), strict=True
    ):
        planned = [
            list(p) for order in orders[following - (step >= 0) : last] for p in order.points
        ]
        routes.append(planned or [[point.x, point.y] for point in entity.route])
    return routes


def _party_names(model: Any) -> list[str]:
    """The deciding side, its enemies, and any others."""
    names = [
        " and ".join(dict.fromkeys(e.side for e in model.roster.party(party)))
        for party in range(OTHER + 1)
    ]
    return names if names[OTHER] else names[:OTHER]


def _changes(start: State, log: np.ndarray) -> list[_Change]:
    """What each picture starts with, and then each change, in turn."""
    changes = []
    for picture, contacts in enumerate(np.asarray(start.contacts)):
        places_now = believed_places(start, picture).tolist()
        for enemy in np.flatnonzero(contacts["status"] != UNKNOWN).tolist():
            (status, seen), at = contacts[["status", "time"]][enemy].item(), places_now[enemy]
            changes.append(
                _Change(start.time, picture, enemy, status, at.real, at.imag, seen, False)
            )
    logged = log[log["event"] == STATUS][
        ["time", "subject", "actor", "slot", "x", "y", "distance"]
    ].tolist()
    return changes + [_Change(*row, news=True) for row in logged]  # type: ignore[misc]


def _sightings(
    model: Any, changes: Sequence[_Change], origin: float
) -> tuple[dict[int, float], dict[int, list[list[float | None]]]]:
    """When side 0 first knew of each enemy, and its enemies of each of it. And each spell since,
    from and to, in which no sensor held that entity; the last may have no end."""
    seen_at: dict[int, float] = {}
    lost: dict[int, list[list[float | None]]] = defaultdict(list)
    holders: dict[int, set[int]] = defaultdict(set)
    for time, side, number, status, *_ in changes:
        if side >= len(model.roster.sides) or (side == 0) != (
            model.roster.parties[number] == ENEMY
        ):
            continue
        seen_at.setdefault(number, origin + time)
        unheld = bool(lost[number]) and lost[number][-1][1] is None
        if status in (HELD, DEAD):
            holders[number].add(side)
            if unheld:
                lost[number][-1][1] = origin + time
        else:
            holders[number].discard(side)
            if not (holders[number] or unheld):
                lost[number].append([origin + time, None])
    return seen_at, lost


def _pictures(model: Any, changes: Sequence[_Change], origin: float) -> list[dict[str, Any]]:
    """Those of side 0's commander, and of its groups if they have their own.

    Each has, by enemy, the time and status of each change. One who is "held" is where he really is,
    and one "reported" where he was `delay` ago. One "lost" has the time, x and y when last seen.
    """
    nets, delay = model.nets, model.scenario.side(model.side).report_delay
    own = [n for n, (side, _) in enumerate(nets.owners) if side == 0 and n >= nets.common[0]]
    contacts: dict[int, dict[int, list[list[Any]]]] = {n: {} for n in own[:_PICTURES]}
    for time, picture, enemy, status, x, y, seen, _ in changes:
        if picture in contacts:
            place = [origin + seen, round(x, 1), round(y, 1)] if status == LOST else []
            contacts[picture].setdefault(enemy, []).append(
                [origin + time, _STATUSES[status], *place]
            )
    return [
        {"name": nets.owners[picture][1], "delay": delay}
        | {"members": np.flatnonzero(nets.picture_of == picture).tolist()}
        | {"contacts": [known.get(number, []) for number in range(len(model.entities))]}
        for picture, known in contacts.items()
    ]


def _events(model: Any, run: _Run, changes: Sequence[_Change]) -> list[tuple[float, str, int, str]]:
    """The time, kind, acting party and words of all that a timeline shows."""
    names, roster = [model.names[e.id] for e in model.entities], model.roster
    parties = [
        min(roster.parties[first:last], default=OTHER) for first, last in pairwise(roster.first)
    ]
    events = []
    for time, side, numbers in run.decisions:
        if any(number % model.width for number in numbers):
            text = model.describe([model.labels[number] for number in numbers])
            events.append((time, "orders", parties[side], text))
    firsts = {(change.picture, change.enemy): change for change in reversed(changes)}
    for first in reversed(firsts.values()):
        side, owner = model.nets.owners[first.picture]
        if first.news and first.status != DEAD and first.picture in (side, model.nets.common[0]):
            verb = "detects" if first.picture == side else "hears of"
            text = f"{owner} {verb} {names[first.enemy]}"
            events.append((first.time, "contact", parties[side], text))
    phases = run.log[run.log["event"] == PHASE][["time", "actor", "subject"]].tolist()
    begun = {
        (model.plan_book.orders[at].name, roster.parties[n]): t for t, n, at in reversed(phases)
    }
    events += [(t, "orders", party, f"{name} begins") for (name, party), t in begun.items() if name]
    told = run.log[np.isin(run.log["event"], (DEATH, BREAK))]
    for event, time, actor, subject, slot, *_ in told.tolist():
        if event == DEATH:
            part = "one of " * (model.entities[subject].strength > 1)
            text = f"{names[actor]} kills {part}{names[subject]} with {_weapon(model, actor, slot)}"
            events.append((time, "kill", roster.parties[actor], text))
        else:
            text = f"{roster.sides[actor]} breaks, and withdraws"
            events.append((time, "break", parties[actor], text))
    if run.end.taken < np.inf:
        events.append((run.end.taken, "objective", 0, f"{model.side} takes the objective"))
    return events
