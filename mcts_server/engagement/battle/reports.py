"""Reports, which take what any of a side sees to its commander and its other groups.

A contact is reported when he is found, lost or hit, and as he turns. Each report reaches all who
listen, or none. One that is lost is made again for as long as he is in sight.
"""

import math

from mcts_server import limits
from mcts_server.engagement.battle.draws import REPORTS, uniform
from mcts_server.engagement.battle.geometry import length, lowest_bit
from mcts_server.engagement.battle.movement import motion
from mcts_server.engagement.battle.pictures import lose, revised, set_status, spread_news
from mcts_server.engagement.battle.queue import unsettle
from mcts_server.engagement.battle.sensing import observer
from mcts_server.engagement.battle.state import (
    DEAD,
    HELD,
    INSTANT,
    LOST,
    REPORTED,
    UNKNOWN,
    Contact,
    Outbox,
    State,
)
from mcts_server.engagement.battle.tables import Forces, Side
from mcts_server.native import jit

ON_THE_WAY = 8  # reports of one contact. A further one replaces the latest
_TURNS = 4  # of those that may say only that he has turned
_REPEAT = 10.0  # seconds, after which a lost report is made again
_SIDES = limits.ENGAGED_SIDES


@jit(inline=True)
def usual_delay(side: Side) -> float:
    """The mean seconds from a sighting until it is known, with the reports that are lost."""
    return side.report_delay + _REPEAT * side.report_loss / (1 - side.report_loss)


@jit(inline=True)
def _time_to_report(box: Outbox, contact: Contact, delay: float) -> float:
    """When a contact is next to be reported, if nothing more changes."""
    if contact.status == UNKNOWN:
        return math.inf
    told = box.status, box.strength, box.fired
    if box.owed or (contact.status, contact.strength, contact.fired) != told:
        return box.retry
    turned = contact.moved != box.moved or length(contact.vx, contact.vy) != box.speed
    return max(box.retry, box.sent + delay / _TURNS) if turned else math.inf


@jit(inline=True)
def _send(f: Forces, state: State, side: int, number: int) -> None:
    """Make a report. If the last of a contact is lost, only the silence arrives."""
    row, contact = f.sides[side], state.contacts[side, number]
    box, visibility = state.outboxes[row.net, number], state.entities[number].visibility
    lost = uniform(f, state, number, REPORTS - box.tries * _SIDES - side) <= row.report_loss
    box.tries += 1
    if lost and contact.status in (HELD, DEAD):
        at = motion(state, number)
        if contact.status == HELD or observer(f, state, side, number, at, visibility)[0] >= 0:
            box.retry = state.time + _REPEAT
            return
    box.count = min(box.count + 1, ON_THE_WAY)
    place = (box.first + box.count - 1) % ON_THE_WAY
    state.reports[row.net, number, place] = contact
    report = state.reports[row.net, number, place]
    report.dated, report.status = state.time, UNKNOWN if lost else contact.status
    box.status, box.strength, box.fired = contact.status, contact.strength, contact.fired
    box.moved, box.speed = contact.moved, length(contact.vx, contact.vy)
    box.sent, box.owed = state.time, False


@jit(inline=True)
def _receive(f: Forces, state: State, picture: int, number: int, report: Contact) -> None:
    """Put a report in a picture, unless that has later news."""
    contact = state.contacts[picture, number]
    before, strength = contact.status, contact.strength
    if before in (HELD, DEAD) or (report.dated < contact.dated and report.status != DEAD):
        return
    if report.status != UNKNOWN:
        fired = revised(f, state, picture, number).fired
        state.contacts[picture, number] = report
        contact.fired |= fired
        contact.status, contact.strength = before, min(strength, report.strength)
        contact.aged, contact.lag = state.time, state.time - report.dated
        set_status(f, state, picture, number, REPORTED if report.status == HELD else report.status)
    elif before == REPORTED:
        lose(f, state, picture, number)
        contact.dated = report.dated
    if contact.status != before or contact.strength < strength:
        spread_news(f, state, picture, number, before, strength)


@jit(inline=True)
def _deliver(f: Forces, state: State, side: Side, number: int) -> float:
    """Hand over the reports of an entity that have arrived. Returns when the next will."""
    box, entity = state.outboxes[side.net, number], state.entities[number]
    while box.count:
        report, picture = state.reports[side.net, number, box.first], side.picture
        if report.dated + side.report_delay > state.time + INSTANT:
            return report.dated + side.report_delay
        while picture >= 0:
            _receive(f, state, picture, number, report)
            picture = f.pictures[picture].next
        if report.status in (UNKNOWN, LOST):  # a group may see that he is not there
            unsettle(state, number)
            entity.watch = state.time
        box.first, box.count = (box.first + 1) % ON_THE_WAY, box.count - 1
    return math.inf


@jit
def pass_on(f: Forces, state: State, number: int) -> None:
    """Make the reports of an entity that are due, and deliver those that have arrived."""
    time, sides = math.inf, f.kinds[f.traits[number].kind].foe_sides
    while sides:
        side, sides = lowest_bit(sides), sides & (sides - 1)
        row, contact = f.sides[side], state.contacts[side, number]
        if row.net >= 0 and row.report_loss < 1:
            box = state.outboxes[row.net, number]
            if _time_to_report(box, contact, row.report_delay) <= state.time + INSTANT:
                _send(f, state, side, number)
            arrival = _deliver(f, state, row, number)
            time = min(time, arrival, _time_to_report(box, contact, row.report_delay))
    state.entities[number].news = time
