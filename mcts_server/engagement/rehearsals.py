"""Plays each of the enemy's courses beforehand, to learn where it would have him, and when.

A rehearsal starts from what the deciding side knows, and nobody dies in it.
"""

import numpy as np

from mcts_server.engagement.battle.belief import deploy
from mcts_server.engagement.battle.plan_tables import Leg, Plans, Span
from mcts_server.engagement.battle.run import advance
from mcts_server.engagement.battle.state import LEG, UNKNOWN, State
from mcts_server.engagement.battle.tables import ENEMY, Event, Forces
from mcts_server.native import Rng, StructArray

STARTS = 8  # rehearsals of each course, if it is not known where the enemy starts
_BLANKS = 1e-9  # the factor on every kill probability


def rehearsed(f: Forces, blank: State, told: bool) -> Plans:
    """`f.plans`, with the legs of all whom a course names; and, if the side is `told` the enemy's
    plan, of all who have one."""
    plans, traits = f.plans, f.traits
    planned = (plans.sequences["last"][0] > 0) & (traits["party"] == ENEMY)
    wanted = np.flatnonzero((plans.party >= 0) | (planned & told))
    if not len(wanted):
        return plans
    hidden = blank.contacts["status"][0, wanted] == UNKNOWN
    starts = STARTS if hidden.any() else 1
    effects = f.effects.copy()
    effects["near"] *= _BLANKS
    effects["slope"] *= _BLANKS
    unweighed = plans.replace(parties=plans.parties[:0])  # there is nothing to weigh them by yet
    harmless, legs, count = f.replace(effects=effects, plans=unweighed), [], 0
    spans = Span.zeros((len(plans.probabilities), starts, len(traits)))
    for course, start in np.ndindex(spans.shape[:2]):
        log, end = _rehearse(harmless, blank, course, start, told)
        log = log[np.argsort(log["actor"], kind="stable")]
        for number in wanted.tolist():
            first, last = np.searchsorted(log["actor"], (number, number + 1))
            velocity = end.entities["vx"][number], end.entities["vy"][number]
            legs.append(_legs(log[first:last], velocity))
            spans[course, start, number] = count, (count := count + len(legs[-1]))
    return plans.replace(rehearsed=spans, legs=np.concatenate(legs))


def _rehearse(
    f: Forces, blank: State, course: int, seed: int, told: bool
) -> tuple[StructArray[Event], State]:
    room = 32 * len(f.traits)
    while True:
        logging, state = f.replace(log=Event.empty(room), logs=LEG), blank.copy()
        state.picture = f.sides["picture"][0]
        deploy(logging, state, Rng(seed), 0.0, False, told, course)
        while not advance(logging, state, f.duration, 0, 0):
            pass
        if logging.logged <= room:
            return logging.log[: logging.logged], state
        room = logging.logged


def _legs(log: StructArray[Event], last_velocity: tuple[float, float]) -> StructArray[Leg]:
    """From the logged starts of one entity's legs. Of several at one time, the last counts."""
    log = log[np.diff(log["time"], append=np.inf) > 0]
    legs = Leg.zeros(len(log))
    legs["time"], legs["x"], legs["y"] = log["time"], log["x"], log["y"]
    legs["next"], legs["waypoint"], legs["visibility"] = (
        log["subject"],
        log["slot"],
        log["distance"],
    )
    for axis, last in zip("xy", last_velocity, strict=True):
        legs[f"v{axis}"] = [*np.diff(log[axis]) / np.diff(log["time"]), last]
    legs["started"] = log["time"][np.searchsorted(log["subject"], log["subject"])]
    return legs
