"""A scenario as the arrays that compiled code reads. `layout` describes their records."""

import math
from collections.abc import Sequence
from itertools import accumulate
from zlib import crc32

import numpy as np

from mcts_server.engagement import layout
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.measures import TallyLayout
from mcts_server.engagement.picture import Picture, opposed, surroundings
from mcts_server.engagement.reward import Scale, value_of, weights, worths
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.native import Struct
from mcts_server.scenario.types import Entity, Scenario

STRIDE = 0.1  # the time step: the share by which a range may change before an entity looks again
_NO_AREA = Area(0, 0, 0, 0)
_NO_LOG = np.zeros(0, layout.EVENT)


def forces(
    scenario: Scenario,
    picture: Picture,
    roster: Roster,
    tally: TallyLayout,
    *,
    intent: Intent,
    scale: Scale,
    duration: float,
    worlds: np.ndarray,
    orders: np.ndarray,
    type_sets: np.ndarray,
    draw_boxes: bool,
    stride: float,
) -> Struct:
    """All that is fixed for a run. `orders` are those in the file."""
    entities, area = roster.entities, intent.area or _NO_AREA
    own_weight, enemy_weight, area_weight = weights(intent, scale)
    own_lost, enemy_lost = (
        value_of(e for e in side if not e.alive) for side in opposed(scenario, picture.side)
    )
    routes = [_route(e) for e in entities]
    traits = _traits(picture, roster, tally, routes, draw_boxes, sampled=worlds.size > 0)
    carried = [(n, w) for n, e in enumerate(entities) for w in e.weapons]
    slots = [
        (
            w.period,
            w.lethal_radius,
            n,
            roster.design(w),
            w.indirect,
            tally.rounds[n >= roster.first[1], w.name],
        )
        for n, w in carried
    ]
    known = {e.id for e in picture.contacts} | {e.target for e in picture.contacts}
    opening = np.zeros(len(entities), layout.ENTITY)
    opening["x"], opening["y"] = [e.x for e in entities], [e.y for e in entities]
    opening["until"], opening["on_route"] = math.inf, True
    opening["strength"], opening["dug_in"] = (
        [e.strength for e in entities],
        [e.dug_in for e in entities],
    )
    opening["seen"] = [bool(e.detected) or e.id in known for e in entities]
    opening["waypoint"] = traits["first_waypoint"]
    effects = [effect for row in roster.effects for effect in row]
    return Struct.view(
        first=np.array(roster.first),  # [side]: the number of its first entity; and then the end
        first_kind=np.array(roster.first_kind),
        duration=float(duration),
        stride=float(stride),
        closest=float(max(min([w.max_range for _, w in carried], default=100), 1)),
        base=own_weight * (scale.own - own_lost) + enemy_weight * enemy_lost,  # with no more losses
        own_weight=own_weight,
        enemy_weight=enemy_weight,
        area_weight=area_weight,
        area_x=float(area.x),
        area_y=float(area.y),
        area_radius=float(area.radius),
        ground=picture.ground,
        traits=traits,
        kinds=_kinds(roster, traits, worths(roster, own_weight, enemy_weight, area_weight)),
        peace=_peace(roster),  # [kind, kind]; empty if all of one side fight all of the other
        slots=np.array(slots, layout.SLOT),
        effects=np.array(effects, layout.EFFECT).reshape(-1, max(len(roster.types), 1)),
        type_sets=type_sets,  # [set, type]: whether an order with this set allows fire on it
        waypoints=np.array([point for route in routes for point in route], layout.WAYPOINT),
        worlds=worlds,  # [world, hidden enemy, (x, y)], from a sampler
        entities=opening,  # these three as a run starts
        orders=orders,
        rounds=np.array([math.inf if w.rounds is None else w.rounds for _, w in carried], float),
        tally_ends=np.array(tally.ends),
        logs=0,  # the events that are recorded
        log=_NO_LOG,
        logged=0,
    )


def blank_state(f: Struct, scenario: Scenario, picture: Picture, tally: TallyLayout) -> Struct:
    """The state before anything is drawn."""
    count, kinds, first = len(f.traits), len(f.kinds), f.first.tolist()
    return Struct(
        time=0.0,  # since the scenario's own
        key=0,  # of the run's random numbers
        begun=False,
        shown=False,  # whether a contact has been seen to react, which settles what the enemy is
        story=0,  # stands for the losses and contacts so far, in their order
        events=0,  # since the last decision
        news=0,  # elements lost and detected since then
        work=0,
        commander=0,  # the side whose orders are asked for, and whose secrets are kept
        contested=False,  # whether the other's are asked for too
        part=0,  # whose order comes next; see `directives`
        given=0,  # orders of this decision so far
        reviews=0,  # decisions so far
        reviewed=0.0,  # the time of the last
        last_shot=0.0,
        first_contact=0.0 if picture.contacts else math.inf,
        taken=math.inf,  # the time since which side 0 has had the objective to itself
        struck_count=0,
        living=np.array([first[1], first[2] - first[1]]),  # these six by side
        alerted=np.zeros(2),  # the time by which it will have heeded the latest news
        inside=np.zeros(2, np.int64),
        value_lost=np.zeros(2),
        morale=np.array([_morale(scenario, side) for side in opposed(scenario, picture.side)]),
        broken=np.zeros(2, np.int64),
        entities=f.entities,
        orders=f.orders,
        rounds=f.rounds,  # by slot, for each element
        tally=np.zeros(tally.size),
        moving=np.zeros(kinds),  # the time until which some of a kind may be on the move
        near=np.zeros(kinds, np.int64),
        ranges=np.zeros(kinds),
        struck=np.zeros(count, np.int64),  # those under fire at this instant
        queue=np.zeros(2 * count, np.int64),
        tracks=np.zeros((6, count), np.float32),
    )


def _traits(
    picture: Picture,
    roster: Roster,
    tally: TallyLayout,
    routes: Sequence[Sequence[tuple[float, ...]]],
    draw_boxes: bool,
    sampled: bool,
) -> np.ndarray:
    hidden = {e.id: (column if sampled else -1, e.box) for column, e in enumerate(picture.hidden)}
    anywhere = surroundings([*picture.contacts, *picture.hidden], picture.own)[0]
    first_waypoint = [0, *accumulate(map(len, routes))]
    rows: list[tuple[float, ...]] = []
    for k, kind in enumerate(roster.kinds):
        side = int(k >= roster.first_kind[1])
        type, places = roster.types[kind[0].type], tally.places(side, kind[0].type)
        for e in kind:
            n = len(rows)
            world, box = hidden.get(e.id, (-1, e.box))
            box = box or anywhere
            located = e.box is None or (e.located and not (draw_boxes and e.id in hidden))
            fastest = max([e.speed, *(point[2] for point in routes[n])])
            rows.append(
                (
                    *(e.value, e.speed, fastest, e.altitude, e.position_error),
                    *(box.min_x, box.min_y, box.max_x, box.max_y),
                    *(side, k, type, crc32(e.id.encode(errors="replace")) - 2**31),
                    *(*roster.first_slot[n : n + 2], *first_waypoint[n : n + 2]),
                    *(world, located, may_fire(e), *places),
                )
            )
    return np.array(rows, layout.TRAITS)


def _kinds(roster: Roster, traits: np.ndarray, worths: Sequence[float]) -> np.ndarray:
    rows, first, fastest = [], 0, traits["fastest"].tolist()
    for kind, worth in zip(roster.kinds, worths, strict=True):
        last, mask = first + len(kind), 2 ** (len(kind) - 1).bit_length() - 1
        speed, type = max(fastest[first:last]), roster.types[kind[0].type]
        reach = max([w.max_range for w in kind[0].weapons if not w.indirect], default=0)
        rows.append((speed, kind[0].sensor_range, reach, worth, first, last, type, mask))
        first = last
    return np.array(rows, layout.KIND)


def _peace(roster: Roster) -> np.ndarray:
    if not any(roster.spared):
        return np.zeros((0, 0), bool)
    return np.array([[kind[0].id in spared for kind in roster.kinds] for spared in roster.spared])


def _route(entity: Entity) -> list[tuple[float, ...]]:
    """The lower of a waypoint's speed and the entity's, where 0 is taken as not given."""
    own = entity.speed
    return [(p.x, p.y, min(p.speed or own, own or p.speed or 0)) for p in entity.route]


def _morale(scenario: Scenario, entities: Sequence[Entity]) -> float:
    """How many more of its fighting elements a side can lose before it withdraws."""
    names = {e.side for e in entities}
    shares = [s.breakpoint for s in scenario.sides if s.name in names and s.breakpoint is not None]
    if not shares:
        return math.inf
    fighting = [e for e in entities if (may_fire(e) if e.alive else e.weapons)]
    bearable = max(min(shares) * sum(e.strength for e in fighting) - 1e-9, 1e-9)
    return bearable - sum(e.strength for e in fighting if not e.alive)
