"""Which course the enemy has taken, as a commander weighs them.

Each course has been rehearsed, from a few of the places where he may start. A course is the less
likely the further its rehearsals are from where he was seen, and the more of them he has missed, by
not being there when a sensor would have seen him. Those whom a course names are judged in parties,
and the one that fits worst counts, since their evidence is far from independent.
"""

import math

from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.pictures import motion_of, tell_commander, time_seen
from mcts_server.engagement.battle.plan_tables import Span
from mcts_server.engagement.battle.queue import COURSES, set_cue
from mcts_server.engagement.battle.reports import usual_delay
from mcts_server.engagement.battle.sensing import observer
from mcts_server.engagement.battle.state import CONTACT, DEAD, HELD, UNKNOWN, Contact, State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import jit

_LOOKS = 100  # at the rehearsals, in the time to the horizon
_OFF = 25.0  # m, by which he may be off a rehearsal that fits
_HEADING = 20.0  # seconds of travel, which a difference of velocity counts as
_PLAIN = 0.8  # of a sensor's range, within which he should have been seen
_UNSEEN = 0.01  # the chance that he misses them all, having died or been held up
_PLAUSIBLE = 0.05  # the least probability of a course that is not ruled out
_STARTLING = 2**30  # elements: news that calls for a review by itself


@jit(inline=True)
def leg_at(f: Forces, legs: Span, time: float) -> int:
    """The row of the leg that a rehearsal is on."""
    low, high = legs.first, legs.last - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if f.plans.legs[middle].time <= time else (low, middle - 1)
    return low


@jit
def rehearsed(f: Forces, legs: Span, time: float) -> tuple[float, float, float, float]:
    """The x, y, vx and vy that it has."""
    leg = f.plans.legs[leg_at(f, legs, time)]
    return leg.x + leg.vx * (time - leg.time), leg.y + leg.vy * (time - leg.time), leg.vx, leg.vy


@jit(inline=True)
def legs_of(f: Forces, course: int, rehearsal: int, enemy: int) -> Span:
    """An enemy's, in one rehearsal."""
    return f.plans.rehearsed[course, rehearsal, enemy]


@jit
def nearest_rehearsal(
    f: Forces, state: State, course: int, enemy: int, contact: Contact
) -> tuple[int, float]:
    """That which is most like what was last seen of an enemy, and how far off it is."""
    (x, y, _, _), time = motion_of(state, contact), time_seen(state, contact)
    found, least = 0, math.inf
    for rehearsal in range(f.plans.rehearsed.shape[1]):
        at_x, at_y, vx, vy = rehearsed(f, legs_of(f, course, rehearsal, enemy), time)
        heading = length(vx - contact.vx, vy - contact.vy) * _HEADING * (time > 0)
        if length(length(at_x - x, at_y - y), heading) < least:
            found, least = rehearsal, length(length(at_x - x, at_y - y), heading)
    return found, least


@jit(inline=True)
def _witness(f: Forces, state: State, picture: int, party: Span) -> int:
    """The member of a party who was last seen, of those that live if any was; or else its first."""
    found, best = f.plans.members[party.first], (False, -1.0)
    for enemy in f.plans.members[party.first : party.last]:
        contact = state.contacts[picture, enemy]
        merit = contact.status != DEAD, time_seen(state, contact)
        if contact.status != UNKNOWN and merit > best:
            found, best = enemy, merit
    return found


@jit(inline=True)
def is_missed(
    f: Forces, state: State, picture: int, enemy: int, course: int, rehearsal: int
) -> bool:
    """Whether a picture knows that an enemy's party has missed a rehearsal since he was seen."""
    party, seen = f.plans.party[enemy], time_seen(state, state.contacts[picture, enemy])
    if party < 0 or f.pictures[picture].side != 0:
        return False
    own, anyones = state.missed[picture, party], state.missed[0, party]
    if seen < own[course, rehearsal] <= state.time:
        return True
    return seen < anyones[course, rehearsal] <= state.time - usual_delay(f.sides[0])


@jit(inline=True)
def _heed_party(f: Forces, state: State, picture: int, party: Span) -> None:
    """Lower the odds of each course to what one party says of it."""
    enemy, count = _witness(f, state, picture, party), f.plans.rehearsed.shape[1]
    contact = state.contacts[picture, enemy]
    sighted, nearest = contact.status != UNKNOWN and time_seen(state, contact) > 0, math.inf
    for course in range(1, len(state.odds) * sighted):
        nearest = min(nearest, nearest_rehearsal(f, state, course, enemy, contact)[1])
    for course in range(1, len(state.odds)):
        missed = 0
        for rehearsal in range(count):
            missed += is_missed(f, state, picture, enemy, course, rehearsal)
        fit = max(1 - missed / count, _UNSEEN)
        if sighted:  # a sighting that no course explains says little of any
            off = nearest_rehearsal(f, state, course, enemy, contact)[1] - nearest
            fit *= max(math.exp(-((off / (_OFF + nearest)) ** 2) / 2), _UNSEEN**3)
        state.odds[course] = min(state.odds[course], fit)


@jit
def weigh_courses(f: Forces, state: State, picture: int) -> int:
    """Fill in `state.odds`. Returns a bit for each course that is not ruled out."""
    state.odds[:], total, plausible = 1.0, 0.0, 0
    for party in f.plans.parties[: len(f.plans.parties) * (state.time > 0)]:
        _heed_party(f, state, picture, party)
    for course in range(1, len(state.odds)):
        state.odds[course] *= f.plans.probabilities[course]
        total += state.odds[course]
    for course in range(1, len(state.odds)):
        state.odds[course] /= total
        plausible |= (state.odds[course] >= _PLAUSIBLE) << course
    return plausible


@jit(inline=True)
def is_settled(state: State) -> bool:
    """After `weigh_courses`: whether all but one course are ruled out."""
    count = 0
    for course in range(1, len(state.odds)):
        count += state.odds[course] >= _PLAUSIBLE
    return count <= 1


@jit
def likeliest(state: State, but: int) -> int:
    """After `weigh_courses`: the likeliest course but for one; or 0 if there is none."""
    found, best = 0, -1.0
    for course in range(1, len(state.odds)):
        if course != but and state.odds[course] > best:
            found, best = course, state.odds[course]
    return found


@jit(inline=True)
def _note_misses(f: Forces, state: State, picture: int, party: int) -> None:
    enemy = _witness(f, state, picture, f.plans.parties[party])
    missed = state.missed[picture, party]
    if state.contacts[picture, enemy].status in (HELD, DEAD):
        return
    seen = time_seen(state, state.contacts[picture, enemy])
    for course in range(1, len(state.odds)):
        for rehearsal in range(f.plans.rehearsed.shape[1]):
            if not seen < missed[course, rehearsal] < math.inf:
                legs = legs_of(f, course, rehearsal, enemy)
                visibility = _PLAIN * f.plans.legs[leg_at(f, legs, state.time)].visibility
                at = rehearsed(f, legs, state.time)
                if observer(f, state, picture, enemy, at, visibility)[0] >= 0:
                    missed[course, rehearsal] = state.time


@jit
def look_for_courses(f: Forces, state: State) -> None:
    """Note the rehearsals that are missed, and tell side 0's commanders what that rules out."""
    picture, settled = 0, True
    while picture >= 0:
        if picture == 0 or f.pictures[picture].measured:
            for party in range(len(f.plans.parties)):
                _note_misses(f, state, picture, party)
        picture = f.pictures[picture].next
    for number in range(len(f.commanders)):
        commander, review = f.commanders[number], state.commanders[number]
        if f.pictures[commander.picture].measured and (
            number == state.commander or state.contested
        ):
            plausible = weigh_courses(f, state, commander.picture)
            if plausible != review.plausible:
                tell_commander(state, commander.picture, CONTACT, plausible, _STARTLING)
            review.plausible, settled = plausible, settled and is_settled(state)
    set_cue(state, COURSES, math.inf if settled else state.time + f.duration / _LOOKS)
