"""A state of a battle, as places and as a scenario."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcts_server.engagement.battle.order_kinds import ATTACK
from mcts_server.engagement.battle.state import DEAD, HELD, LOST, REPORTED, State
from mcts_server.engagement.battle.tables import ENEMY, Forces
from mcts_server.engagement.roster import Roster
from mcts_server.scenario.types import Box, Scenario, Waypoint


def places(state: State) -> np.ndarray:
    """Where each entity truly is, as x + iy."""
    e = state.entities
    return e["x"] + 1j * e["y"] + (e["vx"] + 1j * e["vy"]) * (state.time - e["since"])


def believed_places(state: State, picture: int = 0) -> np.ndarray:
    """Where a picture has each enemy."""
    c = state.contacts[picture : picture + 1].ravel()
    tracked = np.isin(c["status"], (HELD, REPORTED))
    seconds = np.where(tracked, state.time - c["lag"] - c["time"], 0)
    return c["x"] + 1j * c["y"] + (c["vx"] + 1j * c["vy"]) * seconds


def is_current(state: State) -> np.ndarray:
    """Whether the deciding side's picture of each entity is the truth, as far as a file can say."""
    status, entities = state.contacts["status"][0], state.entities
    unchanged = (abs(places(state) - believed_places(state)) < 1e-6) & (entities["strength"] > 0)
    return np.asarray((status == HELD) | (status == DEAD) | ((status == LOST) & unchanged))


def scenario_at(
    scenario: Scenario, roster: Roster, f: Forces, state: State, guesses: Sequence[State]
) -> Scenario:
    """The truth of a state. An enemy whose place is not known has a box about those `guesses`.

    It has no plan or courses, since an outside simulation would keep those.
    """
    at, known, current = places(state).tolist(), is_current(state), {}
    guessed = np.array([places(guess) for guess in guesses])
    rows = map(np.asarray, (state.entities, state.orders, f.traits))
    for number, (entity, now, order, traits) in enumerate(zip(roster.entities, *rows, strict=True)):
        strength, box, detected = int(now["strength"]), None, bool(now["held"])
        if traits["party"] == ENEMY and not (detected := bool(known[number])):
            xs, ys = guessed[:, number].real.tolist(), guessed[:, number].imag.tolist()
            box = Box(min(xs), min(ys), max(xs), max(ys))
        rounds = state.rounds[traits["first_slot"] : traits["last_slot"]] / max(strength, 1)
        route = entity.route[now["waypoint"] - traits["first_waypoint"] :]
        if now["last_waypoint"] != traits["last_waypoint"]:  # a step has given it another
            points = f.waypoints[now["waypoint"] : now["last_waypoint"]].tolist()
            route = [Waypoint(x, y) for x, y, _ in points]
        current[entity.id] = replace(
            entity,
            x=at[number].real,
            y=at[number].imag,
            weapons=[
                weapon.loaded(None if weapon.rounds is None else math.ceil(left))
                for weapon, left in zip(entity.weapons, rounds, strict=True)
            ],
            route=route,
            box=box,
            located=True,
            detected=detected,
            alive=bool(strength),
            strength=strength or entity.strength,
            dug_in=entity.dug_in and not now["moved"] and now["until"] == math.inf,
            target=roster.entities[order["target"]].id if order["kind"] == ATTACK else None,
        )
    entities = [current.get(entity.id, entity) for entity in scenario.entities]
    return replace(
        scenario, entities=entities, time=scenario.time + state.time, plan=(), courses=()
    )
