"""A battle as a simulator, without its decisions. `docs/battle.md` gives the rules."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts_server.engagement import measures, snapshots
from mcts_server.engagement.battle.belief import deploy
from mcts_server.engagement.battle.state import DEAD, HELD, LOST, REPORTED, State
from mcts_server.engagement.battle.tables import ENEMY, OTHER, OWN
from mcts_server.engagement.blank_state import blank_state
from mcts_server.engagement.command.words import people_names
from mcts_server.engagement.forces import STRIDE, forces_of
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.nets import Nets
from mcts_server.engagement.obedience import Trial, objections
from mcts_server.engagement.order_book import OrderBook, to_entities
from mcts_server.engagement.picture import picture
from mcts_server.engagement.plan_book import PlanBook, standing
from mcts_server.engagement.rehearsals import rehearsed
from mcts_server.engagement.reward import Scale, reward_scale, value_of
from mcts_server.engagement.roster import Roster, may_fire
from mcts_server.engagement.rules.book import RuleBook
from mcts_server.engagement.samplers import Sampler, sample_worlds
from mcts_server.errors import InputError
from mcts_server.measures import RETURN
from mcts_server.native import Rng, Struct
from mcts_server.scenario.fields import listed
from mcts_server.scenario.orders import Order
from mcts_server.scenario.plans import check_plan, late_orders, not_replaced
from mcts_server.scenario.reading import on_ground
from mcts_server.scenario.types import Entity, Scenario
from mcts_server.simulators.compiled import Compiled

_GUESSES = 64  # of where a hidden enemy has got to, which a box is drawn round


class Battle(Compiled):
    """A side, its enemies, and theirs. A subclass adds the decisions.

    A run starts from the scenario's positions if it is `true`, and else from what the side knows.
    That includes the enemy's routes and orders only if it has been `told`. The orders of `plan`
    are known from the start, and replace the scenario's own for the entities that they name:
    at once, but for `late_orders`.
    """

    blank: State
    true = False
    reacts = 0.0  # the probability that the enemy is reactive, in a true run
    assumed = 0.0  # and in what the side expects
    course = 0  # the enemy's, counted from 1, if it is not to be drawn
    measure = measures.measure

    def __init__(
        self,
        scenario: Scenario,
        side: str | None = None,
        *,
        intent: Intent | None = None,
        sampler: str | Sampler | None = None,
        plan: Sequence[Order] = (),
        scale: Scale | None = None,
        draw_boxes: bool = False,
        stride: float = STRIDE,
        told: bool = False,
    ) -> None:
        plan_notes, given = getattr(plan, "notes", ()), to_entities(scenario, plan)
        scenario = _with_checked_plans(scenario)
        late = late_orders(given, scenario.time)
        kept = not_replaced(scenario.plan, given, scenario.time)
        doubts, plan = check_plan(given, scenario, scenario.plan), [*kept, *given]
        centre = (intent.area.x, intent.area.y) if intent and intent.area else None
        self.scenario = scenario = on_ground(scenario, plan, centre)
        self.picture = known = picture(scenario, side, waits=True)
        self.side = known.side
        self.notes = [*dict.fromkeys([*scenario.notes, *plan_notes, *doubts, *known.notes])]
        self.intent = _with_objective(intent or Intent(), scenario, self.side)
        self.scale = scale or reward_scale([scenario], self.side)
        self.roster = roster = Roster(scenario, known)
        self.entities, self.told = roster.entities, told or scenario.believed
        self.nets = nets = Nets(scenario, roster)
        self.order_book = book = OrderBook(scenario, roster)
        self.rule_book = rules = RuleBook(scenario, roster)
        self.planned = frozenset(order.unit for order in plan)
        self.plan_book = plans = PlanBook(scenario, roster, nets, book, plan, late)
        theirs = [order for order in given if scenario.by_id[order.unit].side != self.side]
        expected = book.amended(book.in_the_file(secret=roster.hidden), standing(kept + theirs))
        first = book.amended(book.in_the_file(), standing(plan))
        area = self.intent.area
        layout = measures.MeasureLayout(roster, bool(area and area.radius), rules.measures)
        self.forces = forces_of(
            *(scenario, known, roster, rules, layout, nets, plans),
            intent=self.intent,
            scale=self.scale,
            duration=self._duration(),
            worlds=sample_worlds(known, sampler),
            orders=expected,
            type_sets=book.type_sets(),
            draw_boxes=draw_boxes,
            stride=stride,
        )
        self.blank = blank_state(self.forces, known, roster, first, layout.size)
        self.measure_names, self.round_parties = layout.names, layout.round_parties
        self.tallied, self.ruled = layout.tallied, layout.ruled
        self.notes += _notes_on_sides(scenario, roster)
        rules.link(self.forces, self.blank)
        self.forces = self.forces.replace(plans=rehearsed(self.forces, self.blank, self.told))
        trial = Trial(scenario, known, roster, book, self.forces, self.blank.copy())
        self.notes += objections(trial, plan, theirs)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self.rule_book.link(self.forces, self.blank)

    def _duration(self) -> float:
        now, stop = self.scenario.time, self.scenario.stop_time
        if self.intent.horizon is not None:
            return self.intent.horizon
        if stop is None:
            self.notes.append(
                f"There is no stop time, so the horizon is {self.scale.horizon:,g} s."
            )
            return self.scale.horizon
        if stop <= now:
            raise InputError(
                f"the run is already over: its time, {now:g} s, has reached its stop time, "
                f"{stop:g} s. Give a horizon to look further"
            )
        return stop - now

    if TYPE_CHECKING:

        def initial_state(self, rng: Random) -> State: ...
        def step(self, state: Struct, action: Hashable, rng: Random) -> tuple[State, Any]: ...

    def start(self, state: State, rng: Random) -> None:
        reactive = self.reacts if self.true else self.assumed
        deploy(self.forces, state, rng, reactive, self.true, self.told, self.course)

    def redraw(self, state: State, rng: Random) -> None:
        state.contested = False
        deploy(self.forces, state, rng, self.assumed, False, self.told, 0)

    def view(self, state: State, player: int) -> int:
        return state.history

    @cached_property
    def _exposed(self) -> list[list[Entity]]:
        return measures.exposed(self.roster, self.forces.duration, self.roster.hidden)

    @property
    def measure_ranges(self) -> dict[str, tuple[float, float]]:
        """Of the return, and of all measures but the rounds fired and those of rules.

        The return's runs from losing all in reach to killing all. It is no `return_range`, since a
        search would take so loose a bound for the warning of a disaster.
        """
        f, (own, enemy) = self.forces, map(value_of, self._exposed)
        returns = f.base - f.own_weight * own, f.base + f.enemy_weight * enemy + f.area_weight
        names = [name for name in self.measure_names if name not in self.rule_book.measures]
        exposed = measures.exposed(self.roster, f.duration, ()) if self.true else self._exposed
        return measures.ranges(exposed, names, f.duration) | {RETURN: returns}

    @cached_property
    def names(self) -> dict[str, str]:
        """What people call each entity, by id."""
        return people_names(self.entities)

    def describe(self, action: Hashable) -> str:
        """An action, for people."""
        return str(action)

    def situation(self, state: State, action: Any = ()) -> dict[str, Any]:
        """What the commander knows of a state, and the orders of an action, as JSON for a map."""
        picture = self.nets.common[0] if state.side else state.picture
        own, status = self.forces.traits["party"] == OWN, state.contacts["status"][picture]
        believed = snapshots.believed_places(state, picture)
        at = np.where(own, snapshots.places(state), believed).tolist()
        alive = np.where(own, state.entities["strength"] > 0, status != DEAD).tolist()
        shown = np.flatnonzero(own | np.isin(status, (HELD, REPORTED, LOST, DEAD))).tolist()
        return {
            "time": self.scenario.time + state.time,
            "entities": [
                {"id": self.entities[n].id, "x": at[n].real, "y": at[n].imag}
                | {"own": bool(own[n]), "alive": alive[n]}
                for n in shown
            ],
            "orders": [],
        }

    def scenario_at(self, state: State) -> Scenario:
        """A state as a scenario, such as a simulation would send in mid-run.

        Undetected enemies are in it, each with a box around the places that it may have reached.
        """
        enemies, rng = self.forces.traits["party"] == ENEMY, Rng(0)
        hiding = not snapshots.is_current(state)[enemies].all()
        guesses = [self.resample(state, rng) for _ in range(_GUESSES * hiding)]
        return snapshots.scenario_at(self.scenario, self.roster, self.forces, state, guesses)


def _with_checked_plans(scenario: Scenario) -> Scenario:
    """One that was made in Python may order whole groups, and has not been checked."""
    if not (scenario.plan or scenario.courses):
        return scenario
    plan = to_entities(scenario, scenario.plan)
    courses = [replace(c, orders=to_entities(scenario, c.orders)) for c in scenario.courses]
    for orders in plan, *(course.orders for course in courses):
        check_plan(orders, scenario)
    return replace(scenario, plan=plan, courses=courses)


def _notes_on_sides(scenario: Scenario, roster: Roster) -> list[str]:
    notes, sides = [], dict.fromkeys(e.side for e in scenario.entities)
    if bystanders := [name for name in sides if name not in roster.sides]:
        notes.append(f"Left out, as no enemy of {roster.sides[0]}: {listed(bystanders)}.")
    if others := dict.fromkeys(e.side for e in roster.party(OTHER)):
        notes.append(
            f"No enemy of {roster.sides[0]}, so taken to be known to it: {listed(others)}."
        )
    foes = {e.side for e in roster.foes(0)}
    if unused := [course.name for course in scenario.courses if course.side not in foes]:
        notes.append(f"Left out, as courses of no enemy of {roster.sides[0]}: {listed(unused)}.")
    for number, name in enumerate(roster.sides):
        if (side := scenario.side(name)).control == "delegated" and side.order_delay:
            notes.append(f"{name}'s control is delegated, so its order delay has no effect.")
        entities = roster.side(number)
        if any(map(may_fire, entities)) and not any(e.sensor_range for e in entities):
            notes.append(
                f"{name} has no sensor, so it can fire only where it was told that enemies were."
            )
    return notes


def _with_objective(intent: Intent, scenario: Scenario, side: str) -> Intent:
    """The intent, with the side's objective in the scenario if it names no area of its own."""
    goal = scenario.objective
    if intent.area or not goal or goal.side != side:
        return intent
    return replace(intent, area=Area(goal.x, goal.y, goal.radius, goal.weight))
