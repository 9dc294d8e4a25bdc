"""A scenario as the `Forces` that compiled code reads."""

import math
from collections.abc import Sequence
from itertools import accumulate
from zlib import crc32

import numpy as np

from mcts_server.engagement.battle.hooks import BLOCKS_SIGHT, HOOKS
from mcts_server.engagement.battle.paths import obstacles_of
from mcts_server.engagement.battle.relief import horizon
from mcts_server.engagement.battle.state import Order
from mcts_server.engagement.battle.tables import Effect, Event, Forces, Kind, Slot, Traits, Waypoint
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.measures import MeasureLayout
from mcts_server.engagement.nets import Nets
from mcts_server.engagement.picture import Picture, surroundings
from mcts_server.engagement.plan_book import PlanBook
from mcts_server.engagement.reward import Scale, losses_before, weights, worths
from mcts_server.engagement.roster import Roster, may_fire, speed_of
from mcts_server.engagement.rules.book import RuleBook
from mcts_server.native import StructArray
from mcts_server.scenario.types import Entity, Scenario

STRIDE = 0.1  # the time step: the share by which a range may change before an entity looks again
_NO_AREA = Area(0, 0, 0, 0)


def forces_of(
    scenario: Scenario,
    picture: Picture,
    roster: Roster,
    rules: RuleBook,
    layout: MeasureLayout,
    nets: Nets,
    plans: PlanBook,
    *,
    intent: Intent,
    scale: Scale,
    duration: float,
    worlds: np.ndarray,
    orders: StructArray[Order],
    type_sets: np.ndarray,
    draw_boxes: bool,
    stride: float,
) -> Forces:
    """All that is fixed for a run. `orders` are those that the deciding side may be told of."""
    area = intent.area or _NO_AREA
    objective = scenario.objective or area
    own_weight, enemy_weight, area_weight = weights(intent, scale)
    own_lost, enemy_lost = losses_before(scenario, roster)
    traits = _traits(scenario, picture, roster, layout, nets, draw_boxes, sampled=worlds.size > 0)
    worth = worths(roster, own_weight, enemy_weight, area_weight)
    effects = Effect.array(effect for row in roster.effects for effect in row)
    kinds = _kinds(roster, traits, worth, level=scenario.terrain is None)
    pictures, members, sensors = nets.picture_rows(kinds, plans.planned)
    routes = [point for e in roster.entities for point in _route(e)]
    return Forces(
        duration=duration,
        stride=stride,
        spread=max(e.radius for e in roster.entities),
        first=np.array(roster.first),
        sides=nets.side_rows(),
        pictures=pictures,
        members=members,
        sensors=sensors,
        commanders=nets.commander_rows(),
        reporting=len(pictures) > len(roster.sides),
        hostile=roster.hostile,
        traits=traits,
        kinds=kinds,
        slots=_slots(roster, layout),
        effects=effects.reshape(-1, max(len(roster.types), 1)),  # type: ignore[arg-type]
        waypoints=Waypoint.array(routes + plans.waypoints),
        orders=orders,
        plans=plans.tables(),
        type_sets=type_sets,
        worlds=worlds,
        relief=picture.ground.relief,
        areas=picture.ground.areas,
        obstacles=obstacles_of(scenario.areas),
        masked=bool(scenario.terrain or rules.hooked >> BLOCKS_SIGHT & 1),
        handlers=np.zeros((len(HOOKS), len(rules.starts)), np.int64),
        hooked=rules.hooked,
        rule_starts=rules.starts,
        rule_words=rules.words,
        rule_secrets=rules.secrets,
        base=own_weight * (scale.own - own_lost) + enemy_weight * enemy_lost,
        own_weight=own_weight,
        enemy_weight=enemy_weight,
        area_weight=area_weight,
        area_x=area.x,
        area_y=area.y,
        area_radius=area.radius,
        objective_x=objective.x,
        objective_y=objective.y,
        objective_radius=objective.radius,
        log=Event.zeros(0),
    )


def _traits(
    scenario: Scenario,
    picture: Picture,
    roster: Roster,
    layout: MeasureLayout,
    nets: Nets,
    draw_boxes: bool,
    sampled: bool,
) -> StructArray[Traits]:
    columns = {id: column for column, id in enumerate(roster.hidden) if sampled}
    anywhere = surroundings(scenario, [*picture.contacts, *picture.hidden], picture.own)[0]
    first_waypoint = [0, *accumulate(len(e.route) for e in roster.entities)]
    groups: dict[tuple[str, str | int], int] = {}
    rows: list[Traits] = []
    for index, kind in enumerate(roster.kinds):
        side, party = roster.sides.index(kind[0].side), roster.parties[len(rows)]
        losses, killer, victim = layout.places(party, kind[0].type)
        for number, e in enumerate(kind, len(rows)):
            box = roster.hidden.get(e.id, e).box or anywhere
            drawn = e.box and (not e.located or (draw_boxes and e.id in roster.hidden))
            row = Traits(
                side=side,
                party=party,
                kind=index,
                type=roster.types[e.type],
                group=groups.setdefault((e.side, e.group or number), len(groups)),
                picture=nets.picture_of[number],
                commander=nets.commander_of[number],
                key=crc32(e.id.encode(errors="replace")) - 2**31,
                value=e.value,
                strength=e.strength,
                speed=speed_of(e),
                altitude=e.altitude,
                spread=e.radius,
                first_slot=roster.first_slot[number],
                last_slot=roster.first_slot[number + 1],
                first_waypoint=first_waypoint[number],
                last_waypoint=first_waypoint[number + 1],
                min_x=box.min_x,
                min_y=box.min_y,
                max_x=box.max_x,
                max_y=box.max_y,
                world=columns.get(e.id, -1),
                losses=losses,
                killer=killer,
                victim=victim,
                boxed=e.box is not None,
                located=not drawn,
                detected=bool(e.detected),
                may_fire=may_fire(e),
            )
            rows.append(row)
    return Traits.array(rows)


def _kinds(
    roster: Roster, traits: StructArray[Traits], worths: Sequence[float], level: bool
) -> StructArray[Kind]:
    first = [0, *accumulate(map(len, roster.kinds))]
    sides = traits["side"][first[:-1]]
    foes = [np.flatnonzero(row).tolist() for row in roster.hostile]
    foe_sides = [sum(1 << side for side in set(sides[own].tolist())) for own in foes]
    ranges = np.array([max(_reach(kind[0]), kind[0].sensor_range) for kind in roster.kinds])
    rows = []
    for index, (kind, stance) in enumerate(zip(roster.kinds, roster.stances, strict=True)):
        e = kind[0]
        row = Kind(
            number=index,
            first=first[index],
            last=first[index + 1],
            index_mask=2 ** (len(kind) - 1).bit_length() - 1,
            side=sides[index],
            type=roster.types[e.type],
            stance=stance,
            first_foe=foes[stance][0] if foes[stance] else 0,
            last_foe=foes[stance][-1] + 1 if foes[stance] else 0,
            foe_sides=foe_sides[stance],
            strength=sum(entity.strength for entity in kind),
            armed=roster.is_armed(e),
            lobs=any(w.indirect for w in e.weapons),
            speed=max(map(speed_of, kind)),
            altitude=e.altitude,
            horizon=horizon(e.altitude) if level else math.inf,
            sensor_range=e.sensor_range,
            reach=_reach(e),
            concern=ranges[[index, *foes[stance]]].max(),
            worth=worths[index],
        )
        rows.append(row)
    return Kind.array(rows)


def _reach(entity: Entity) -> float:
    return max([w.max_range for w in entity.weapons if not w.indirect], default=0.0)


def _slots(roster: Roster, layout: MeasureLayout) -> StructArray[Slot]:
    return Slot.array(
        Slot(
            owner=number,
            weapon=roster.design(weapon),
            period=weapon.period,
            radius=weapon.lethal_radius,
            indirect=weapon.indirect,
            tally=layout.rounds[roster.parties[number], weapon.name],
        )
        for number, entity in enumerate(roster.entities)
        for weapon in entity.weapons
    )


def _route(entity: Entity) -> list[Waypoint]:
    """A waypoint's speed counts if it is given, and is below the entity's."""
    speed = speed_of(entity)
    return [Waypoint(x=p.x, y=p.y, pace=min(p.speed or speed, speed)) for p in entity.route]
