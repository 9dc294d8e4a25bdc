"""The `State` of a battle before anything is drawn."""

import math

import numpy as np

from mcts_server.engagement.battle import plans, reports
from mcts_server.engagement.battle.paths import UNPLANNED
from mcts_server.engagement.battle.queue import ENTITIES
from mcts_server.engagement.battle.state import (
    HELD,
    Contact,
    Entity,
    Nearby,
    Order,
    Outbox,
    Progress,
    Review,
    State,
    X,
)
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.picture import Picture, reported
from mcts_server.engagement.rehearsals import STARTS
from mcts_server.engagement.roster import Roster
from mcts_server.native import StructArray


def blank_state(
    f: Forces, picture: Picture, roster: Roster, orders: StructArray[Order], tally: int
) -> State:
    """That with these orders, and a tally of this length."""
    count, sides, kinds, pictures = len(f.traits), len(f.sides), len(f.kinds), len(f.pictures)
    nets, posted = int(np.sum(f.sides["net"] >= 0)), count * bool(f.sides["posts"].any())
    courses, parties = len(f.plans.probabilities), len(f.plans.parties)
    names = 1 + max(f.plans.steps["name"].max(initial=-1), f.plans.awaited.max(initial=-1))
    tracks = np.zeros((pictures + 1, 4, count), np.float32)
    tracks[:, X] = math.inf
    rounds = [
        e.alive and _rounds(w.rounds) * e.strength for e in roster.entities for w in e.weapons
    ]
    expected = [
        _rounds(w.rounds) for e in roster.entities for w in roster.hidden.get(e.id, e).weapons
    ]
    return State(
        entities=_entities(f, roster),
        orders=orders,
        rounds=np.array(rounds, float),
        queue=np.zeros(2 * (ENTITIES + count + len(f.rule_starts)), np.int64),
        cues=np.zeros(ENTITIES),
        rules=f.rule_words,
        broken=np.zeros(sides, bool),
        struck=np.zeros(count, np.int64),
        contacts=_contacts(f, picture, roster),
        watchers=np.full((pictures, count), -1),
        looks=np.zeros((count, pictures)),
        expected_rounds=np.array(expected, float),
        tracks=tracks,
        movers=np.zeros((pictures + 1, kinds), np.int64),
        moving=np.zeros((pictures + 1, kinds)),
        alerted=np.zeros(pictures),
        nearby=Nearby.zeros(kinds),
        answer=np.zeros(8, bool),
        outboxes=Outbox.zeros((nets, count)),
        reports=Contact.zeros((nets, count, reports.ON_THE_WAY)),
        sent=Order.zeros(posted * plans.ON_THE_WAY),
        arrivals=np.full((posted, plans.ON_THE_WAY), math.inf),
        progress=Progress.zeros(count),
        undone=np.zeros(names, np.int64),
        met=np.zeros(len(f.plans.conditions), np.int64),
        odds=np.zeros(courses),
        missed=np.full((pictures, parties, courses, STARTS), math.inf),
        picture=f.commanders["picture"][0],
        heard=np.zeros(pictures, np.int64),
        commanders=Review.array(
            [Review(time=0.0, heard=0, due=True, plausible=0)] * len(f.commanders)
        ),
        living=np.bincount(f.traits["party"], minlength=3),
        inside=np.zeros(3, np.int64),
        tally=np.zeros(tally),
        first_contact=0.0 if picture.contacts else math.inf,
    )


def _rounds(rounds: int | None) -> float:
    return math.inf if rounds is None else rounds


def _entities(f: Forces, roster: Roster) -> StructArray[Entity]:
    entities, rows = roster.entities, Entity.zeros(len(roster.entities))
    rows["x"], rows["y"] = [e.x for e in entities], [e.y for e in entities]
    rows["error"] = [e.position_error for e in entities]
    rows["opening"] = rows["strength"] = [e.strength * e.alive for e in entities]
    rows["waypoint"], rows["last_waypoint"] = f.traits["first_waypoint"], f.traits["last_waypoint"]
    rows["turn"] = UNPLANNED
    for time in "until", "look", "watch", "aim", "steer", "news":
        rows[time] = math.inf
    rows["on_hold"] = [e.hold_fire for e in entities]
    targets = {e.target for e in entities if e.id not in roster.hidden}
    rows["noticed"] = [e.id in targets for e in entities]
    return rows


def _contacts(f: Forces, picture: Picture, roster: Roster) -> StructArray[Contact]:
    """All of a side's pictures start with what it was told beforehand."""
    rows, traits = Contact.zeros((len(roster.sides), len(f.traits))), f.traits
    rows["x"] = (traits["min_x"] + traits["max_x"]) / 2
    rows["y"] = (traits["min_y"] + traits["max_y"]) / 2
    rows["strength"], rows["waypoint"] = traits["strength"], traits["first_waypoint"]
    rows["exposure"] = rows["visibility"] = rows["survival"] = 1.0
    for side in range(len(roster.sides)):
        known = (
            reported(roster.side(side), roster.foes(side))
            if side
            else {e.id for e in picture.contacts}
        )
        rows["status"][side, [roster.numbers[id] for id in known]] = HELD
    return rows[f.pictures["side"]]
