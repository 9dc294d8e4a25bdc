"""Draws what is left to chance: the start of a true run, or all that a commander is not told."""

import math
from typing import Any

from mcts_server.engagement.battle.courses import weigh_courses
from mcts_server.engagement.battle.draws import uniform
from mcts_server.engagement.battle.guesses import draw_guess, guess_enemy, in_box, take_plan
from mcts_server.engagement.battle.hooks import ON_START, tell_all
from mcts_server.engagement.battle.movement import motion, place, resume_route, start_leg
from mcts_server.engagement.battle.order_kinds import REACT, ROUTE
from mcts_server.engagement.battle.pictures import copy_truth
from mcts_server.engagement.battle.plans import follow_orders
from mcts_server.engagement.battle.queue import (
    COURSES,
    ORDERS,
    schedule,
    schedule_rule,
    set_cue,
    unsettle,
)
from mcts_server.engagement.battle.secrets import guess_others, is_foe
from mcts_server.engagement.battle.sensing import observer
from mcts_server.engagement.battle.state import HELD, VX, VY, State
from mcts_server.engagement.battle.tables import ENEMY, Forces
from mcts_server.native import jit


@jit(inline=True)
def shuffle(f: Forces, state: State, rng: Any) -> None:
    """Draw afresh the random numbers of the rest of the run."""
    state.key = int(rng.random() * 2**53)
    _toughen(f, state)


@jit(inline=True)
def _toughen(f: Forces, state: State) -> None:
    for number in range(len(f.traits)):
        entity = state.entities[number]
        entity.toughness = 1 / uniform(f, state, number, entity.strength)


@jit
def _open(f: Forces, state: State) -> None:
    """Set the scenario going as it is written, with each picture's first contacts."""
    for number in range(len(f.traits)):
        if not f.traits[number].located:
            x, y = in_box(f, state, number, 0)
            place(state, number, x, y, 0.0)
        resume_route(f, state, number, f.traits[number].first_waypoint)
        start_leg(f, state, number, 0.0)
        take_plan(f, state, number, True)
        for picture in range(len(f.pictures)):
            if state.contacts[picture, number].status == HELD:
                copy_truth(f, state, picture, number, HELD)
    for picture in range(len(f.pictures)):
        side = f.pictures[picture].side
        looks = state.contested if side else f.sides[side].net >= 0  # or its `Picture` has looked
        for number in range(len(f.traits) * looks):
            at, visibility = motion(state, number), state.entities[number].visibility
            placed = side > 0 or f.traits[number].located
            if placed and observer(f, state, picture, number, at, visibility)[0] >= 0:
                copy_truth(f, state, picture, number, HELD)
                state.first_contact = min(state.first_contact, math.inf if picture else 0.0)
    state.deployed = True


@jit(inline=True)
def _draw_course(f: Forces, state: State, rng: Any, fixed: int) -> None:
    """Give the side that has courses one by its odds, unless it is the commander's own."""
    weigh_courses(f, state, state.picture)
    if f.plans.side >= 0 and f.plans.side != state.side:
        course, pick = 1, rng.random()
        while course < len(state.odds) - 1 and pick >= state.odds[course]:
            course, pick = course + 1, pick - state.odds[course]
        state.course = fixed if fixed else course


@jit
def _guess(f: Forces, state: State, guess: tuple, world: int) -> None:
    """Replace all that the commander has not been told."""
    side = state.side
    for word in range(len(state.rules)):
        number = f.rule_secrets[word]
        secret = number >= 0 and is_foe(f, side, number)
        if secret and state.contacts[state.picture, number].status != HELD:
            state.rules[word] = f.rule_words[word]
    for number in range(len(f.traits)):
        if is_foe(f, side, number):
            state.broken[f.traits[number].side] = False
            guess_enemy(f, state, number, guess, world)
    guess_others(f, state)


@jit
def _restart(f: Forces, state: State) -> None:
    """Work out all that follows from the entities, and have each of them think afresh."""
    state.living[:], state.movers[:], state.moving[:], state.alerted[:] = 0, 0, 0.0, 0.0
    for nearby in state.nearby:
        nearby.number = nearby.target = nearby.slot = 0
        nearby.distance = nearby.range = nearby.rate = 0.0
    for number in range(len(f.traits)):
        entity, traits = state.entities[number], f.traits[number]
        state.living[traits.party] += entity.strength > 0
        for picture in range(len(state.tracks)):
            if state.tracks[picture, VX, number] != 0 or state.tracks[picture, VY, number] != 0:
                state.movers[picture, traits.kind] += 1
                state.moving[picture, traits.kind] = math.inf
        unsettle(state, number)
        entity.watch, entity.news = state.time, math.inf
        entity.look = state.time if f.masked and entity.until < math.inf else math.inf
        entity.aim = entity.steer = state.time if entity.strength else math.inf
        schedule(state, number)
    for rule in range(len(f.rule_starts)):
        schedule_rule(f, state, rule)
    set_cue(state, ORDERS, state.time)
    set_cue(state, COURSES, state.time if len(f.plans.parties) else math.inf)
    plausible = weigh_courses(f, state, state.picture)
    for review in state.commanders:
        review.plausible = plausible
    _toughen(f, state)
    tell_all(f, state, ON_START, ())
    state.surveyed, state.work = False, 0
    follow_orders(f, state)


@jit
def deploy(
    f: Forces, state: State, rng: Any, reactive: float, true: bool, told: bool, course: int = 0
) -> None:
    """Draw the `true` start of a run, or else all that the commander cannot know.

    The enemy is `reactive` with this probability, and takes one of his courses: this one, unless
    it is 0. The commander may have been `told` his routes and orders. Otherwise all whom no course
    names do one of the things that the commander can foresee.
    """
    state.reactive = rng.random() < reactive or (state.reacted and reactive > 0)
    state.key, world = int(rng.random() * 2**53), rng.randrange(len(f.worlds))
    _draw_course(f, state, rng, course)
    if not state.deployed:
        _open(f, state)
    if not true:
        _guess(f, state, draw_guess(f, state, rng, told), world)
    for number in range(len(f.traits) if state.reactive else 0):
        foe = f.traits[number].party == ENEMY if true else is_foe(f, state.side, number)
        if foe and state.orders[number].kind == ROUTE:
            state.orders[number].kind = REACT
    _restart(f, state)
