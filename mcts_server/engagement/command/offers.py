"""What each part of a side is offered: the options that could change what its entities do."""

from collections.abc import Collection, Sequence

import numpy as np

from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.command import options
from mcts_server.engagement.command.parts import Part
from mcts_server.engagement.order_book import OrderBook
from mcts_server.engagement.roster import Roster, may_fire, speed_of
from mcts_server.native import StructArray, StructRow
from mcts_server.scenario.orders import ORDER_KINDS
from mcts_server.scenario.types import Entity

_TARGETS = 16  # enemies, up to which a part that is one entity may be told whom to attack
_RULES = (  # the rollout policy's is the first that is offered
    options.STAND_OFF,
    options.ASSAULT,
    options.FIRE_ON_BEST,
    options.ATTACK_BEST,
    options.ATTACK_IN_RANGE,
)
_MOVES = {  # which a whole command may be given at a slower pace
    option
    for option, (kind, _) in enumerate(options.KEYS)
    if kind in ("route", "move", "assault", "stand_off", "withdraw")
}


class PartRow(StructRow):
    """A `Part`, as compiled code reads it."""

    first: int  # its range of `members`
    last: int
    side: int
    commander: int
    top: int
    leaf: int
    offers: int  # a bit for each option below ATTACKS
    slows: int  # and for each of those that it may also be given at a slower pace
    rule: int  # the rollout policy's option
    opening: int  # and that with which it starts, which leaves a plan alone and uses a scout
    aims: int  # it is offered attacks on single enemies
    reach: float  # the least of its entities' longest ranges
    sight: float  # the longest of their sensors'
    speed: float  # the least of those that move
    altitude: float
    scout: int  # the part within it that finds out the enemy's course while it waits; or -1


def part_table(
    f: Forces,
    roster: Roster,
    book: OrderBook,
    parts: Sequence[Part],
    kinds: Collection[str],
    grouped: bool,
) -> tuple[StructArray[PartRow], np.ndarray]:
    """The parts as rows, and the entity numbers of which those give ranges.

    `kinds` are the kinds of order that the deciding side can obey.
    """
    enemies = [_Enemies(roster, book, side) for side in range(max(p.side for p in parts) + 1)]
    rows, members = [], list[int]()
    for part in parts:
        numbers = [roster.numbers[id] for id in part.members]
        entities, enemy = [roster.entities[n] for n in numbers], enemies[part.side]
        allowed = ORDER_KINDS if part.side else kinds
        armed = [
            e
            for e in entities
            if may_fire(e) and enemy.harmed_by.intersection(map(roster.design, e.weapons))
        ]
        movers = [e for e in entities if speed_of(e)]
        offers = _offers(f, part, entities, armed, allowed, enemy)
        stray = any(not e.route for e in movers) and part.side == 0
        rules = (options.OBJECTIVE,) * stray + _RULES
        single = len(entities) == len(armed) == 1 and "attack" in allowed
        rule = next((option for option in rules if option in offers), options.CARRY_ON)
        planned = f.plans.sequences["last"][0, numbers].any()
        paced = part.top and movers and {"move", "route"} <= set(allowed)
        row = PartRow(
            first=len(members),
            last=len(members) + len(numbers),
            side=part.side,
            commander=part.commander,
            top=part.top,
            leaf=part.leaf,
            offers=sum(1 << option for option in offers),
            slows=sum(1 << option for option in offers if paced and option in _MOVES),
            rule=rule,
            opening=options.CARRY_ON if planned else rule,
            aims=single and (enemy.few or not grouped),
            reach=min([max(w.max_range for w in e.weapons) for e in armed], default=0),
            sight=max([e.sensor_range for e in movers], default=0),
            speed=min(map(speed_of, movers), default=0),
            altitude=min([e.altitude for e in movers], default=0),
            scout=-1,
        )
        rows.append(row)
        members += numbers
    table = PartRow.array(rows)
    if (scout := _best_scout(table)) is not None:
        table["scout"][[parts[scout].members[0] in part.members for part in parts]] = scout
        waits = (table["scout"] >= 0) & (table["offers"] >> options.AWAIT & 1 == 1)
        table["opening"][waits & np.isin(table["opening"], _RULES)] = options.AWAIT
    return table, np.array(members, np.int64)


def _best_scout(table: StructArray[PartRow]) -> int | None:
    """The one smallest part that searches ground faster than any other, if it could tell the
    enemy's courses apart."""
    able = table["leaf"] * (table["offers"] >> options.TELL & 1)
    rates = table["sight"] * table["speed"] * able
    stands_out = np.count_nonzero(rates == rates.max()) == 1 and len(table) > 1
    return int(rates.argmax()) if stands_out else None


class _Enemies:
    """What a side knows of those whom it fights."""

    def __init__(self, roster: Roster, book: OrderBook, side: int) -> None:
        foes = roster.foes(side)
        types = {roster.types[e.type] for e in foes}
        harmful = (n for row, n in roster.effects.items() if any(row[t][1] >= 0 for t in types))  # type: ignore[index]
        self.harmed_by = set(harmful)  # the numbers of weapons
        self.few = len(foes) <= _TARGETS
        self.named = book.named[side]
        self.mobile = any(map(speed_of, foes))
        self.hidden = bool(roster.hidden) or side > 0


def _offers(
    f: Forces,
    part: Part,
    entities: Sequence[Entity],
    armed: Sequence[Entity],
    kinds: Collection[str],
    enemy: _Enemies,
) -> list[int]:
    mobile, fights = any(map(speed_of, entities)), any(map(speed_of, armed))
    scouts = any(speed_of(e) and e.sensor_range for e in entities)
    courses = len(f.plans.parties) > 0 and part.side == 0
    routed = mobile and any(e.route for e in entities) and "route" in kinds
    weapons = {(id(w.kills), w.rounds): w for e in armed for w in e.weapons}.values()
    useful = {
        options.HOLD: mobile,
        options.HOLD_FIRE: armed,
        options.FIRE_ON_BEST: armed,
        options.ASSAULT: fights,
        options.REACT: fights,
        options.STAND_OFF: fights,
        options.WITHDRAW: mobile,
        options.OBJECTIVE: mobile and f.area_radius > 0,
        options.COVER: mobile and len(f.areas.shelters),
        options.OVERWATCH: fights and len(f.relief.heights),
        options.LEFT: fights,
        options.RIGHT: fights,
        options.FRIENDS: mobile and not (part.top and part.commander == part.side),
        options.LOOK: scouts and enemy.hidden,
        options.SEARCH: scouts and enemy.hidden,
        options.BLOCK: fights and enemy.mobile,
        options.AMBUSH: fights and enemy.mobile,
        options.ASIDE: mobile and enemy.mobile,
        options.BLOCK_OTHER: fights and enemy.mobile and courses,
        options.TELL: scouts and courses,
        options.AWAIT: fights and enemy.mobile and courses and "move" in kinds,
        **dict.fromkeys(options.OPENINGS, armed),
        **dict.fromkeys(options.WAITS, routed),
        options.ATTACK_BEST: fights and "assault" not in kinds,
        options.ATTACK_IN_RANGE: armed and "fire_only" not in kinds,
    }
    offers = [options.CARRY_ON, options.ROUTE]
    offers += [option for option, use in useful.items() if use and options.KEYS[option][0] in kinds]
    harmed = [at for at, name in enumerate(enemy.named) if any(w.against(name) for w in weapons)]
    if "fire_only" in kinds and len(harmed) > 1:
        offers += [options.FIRE_ONLY + at for at in harmed]
    return offers
