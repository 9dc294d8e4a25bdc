"""A battle as a simulator, without its decisions. `docs/engagement.md` gives the rules."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from mcts_server.engagement import measures, tables
from mcts_server.engagement.combat import deploy
from mcts_server.engagement.intent import Area, Intent
from mcts_server.engagement.layout import ATTACK
from mcts_server.engagement.orders import OrderBook, places, to_entities, with_routes
from mcts_server.engagement.picture import picture
from mcts_server.engagement.reward import Scale, reward_scale, value_of
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.samplers import Sampler, sample_worlds
from mcts_server.engagement.words import people_names
from mcts_server.errors import InputError
from mcts_server.native import Rng, Struct
from mcts_server.scenario.fields import listed
from mcts_server.scenario.orders import Order
from mcts_server.scenario.reading import on_ground
from mcts_server.scenario.types import Box, Entity, Scenario
from mcts_server.simulators.compiled import Compiled

_GUESSES = 64  # of where a hidden enemy has got to, which a box is drawn round


class Battle(Compiled):
    """A side and its enemies. A subclass adds the decisions.

    A run starts from the scenario's positions if it is `true`, and else from what the side knows.
    The orders of `plan` stand from the start.
    """

    true = False
    reacts = 0.0  # the probability that the enemy is reactive, in a true run
    assumed = 0.0  # and in what the side expects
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
        stride: float = tables.STRIDE,
    ) -> None:
        plan_notes, plan = getattr(plan, "notes", ()), to_entities(scenario, plan)
        area = (intent.area.x, intent.area.y) if intent and intent.area else None
        scenario = on_ground(scenario, plan, area)
        self.scenario = scenario = with_routes(scenario, plan)
        self.picture = known = picture(scenario, side)
        self.side, self.notes = known.side, [*scenario.notes, *plan_notes, *known.notes]
        self.intent = _with_objective(intent or Intent(), scenario, self.side)
        self.scale = scale or reward_scale([scenario], self.side)
        self.roster = roster = Roster(scenario, known)
        self.entities = roster.entities
        self.order_book = book = OrderBook(roster, [*known.own, *known.contacts])
        own = {e.id for e in known.own}
        if theirs := [scenario.by_id[o.unit].name for o in plan if o.unit not in own]:
            self.notes.append(f"Given orders, though not {self.side}'s: {listed(theirs)}.")
        expected = book.amended(book.in_the_file(), [o for o in plan if o.unit not in own])
        standing = book.amended(expected, plan)
        tally = measures.TallyLayout(roster)
        self.forces = tables.forces(
            *(scenario, known, roster, tally),
            intent=self.intent,
            scale=self.scale,
            duration=self._duration(),
            worlds=sample_worlds(known, sampler),
            orders=expected,
            type_sets=book.type_sets(),
            draw_boxes=draw_boxes,
            stride=stride,
        )
        self.blank = tables.blank_state(self.forces, scenario, known, tally)
        self.blank.orders = standing
        self.measure_names, self.tallied = tally.names(self.forces.area_radius > 0)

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

    def start(self, state: Struct, rng: Random) -> None:
        state.contested = self.true and self.players > 1
        deploy(self.forces, state, rng, self.reacts if self.true else self.assumed, self.true)

    def redraw(self, state: Struct, rng: Random) -> None:
        state.contested = False
        deploy(self.forces, state, rng, self.assumed, False)

    def view(self, state: Struct, player: int) -> int:
        return state.story

    @cached_property
    def _exposed(self) -> list[list[Entity]]:
        return [measures.exposed(self.roster, side, self.forces.duration) for side in (0, 1)]

    @property
    def return_range(self) -> tuple[float, float]:
        """From losing all in reach and killing nobody, to the reverse with the objective held."""
        f, (own, enemy) = self.forces, map(value_of, self._exposed)
        return f.base - f.own_weight * own, f.base + f.enemy_weight * enemy + f.area_weight

    @property
    def measure_ranges(self) -> dict[str, tuple[float, float]]:
        """Of all measures but the rounds fired."""
        return measures.ranges(self._exposed, self.measure_names, self.forces.duration)

    @cached_property
    def names(self) -> dict[str, str]:
        """What people call each entity, by id."""
        return people_names(self.entities)

    def describe(self, action: Hashable) -> str:
        """An action, for people."""
        return str(action)

    def situation(self, state: Struct, action: Any = ()) -> dict[str, Any]:
        """What the side knows of a state, and the orders of an action, as JSON for a map."""
        own, now = self.roster.first[1], state.entities
        rows = zip(self.entities, places(state).tolist(), now["strength"].tolist(), strict=True)
        return {
            "time": self.scenario.time + state.time,
            "entities": [
                {"id": e.id, "x": at.real, "y": at.imag, "own": n < own, "alive": strength > 0}
                for n, (e, at, strength) in enumerate(rows)
                if n < own or now["seen"][n]
            ],
            "orders": [],
        }

    def scenario_at(self, state: Struct) -> Scenario:
        """A state as a scenario, such as a simulation would send in mid-run.

        Undetected enemies are in it, each with a box around the places that it may have reached.
        """
        own, rng, at = self.roster.first[1], Rng(0), places(state).tolist()
        hiding = not state.entities["seen"][own:].all()
        guesses = np.array([places(self.resample(state, rng)) for _ in range(_GUESSES * hiding)])
        current = {}
        rows = zip(self.entities, state.entities, state.orders, self.forces.traits, strict=True)
        for number, (entity, now, order, traits) in enumerate(rows):
            box = None
            if number >= own and not now["seen"]:
                xs, ys = guesses[:, number].real.tolist(), guesses[:, number].imag.tolist()
                box = Box(min(xs), min(ys), max(xs), max(ys))
            rounds = state.rounds[traits["first_slot"] : traits["last_slot"]]
            current[entity.id] = replace(
                entity,
                x=at[number].real,
                y=at[number].imag,
                weapons=[
                    weapon.loaded(None if weapon.rounds is None else int(left))
                    for weapon, left in zip(entity.weapons, rounds, strict=True)
                ],
                route=entity.route[now["waypoint"] - traits["first_waypoint"] :],
                box=box,
                located=True,
                detected=bool(now["seen"]),
                alive=bool(now["strength"]),
                strength=int(now["strength"]) or entity.strength,
                dug_in=bool(now["dug_in"]),
                target=self.entities[order["target"]].id if order["kind"] == ATTACK else None,
            )
        entities = [current.get(entity.id, entity) for entity in self.scenario.entities]
        return replace(self.scenario, entities=entities, time=self.scenario.time + state.time)


def _with_objective(intent: Intent, scenario: Scenario, side: str) -> Intent:
    """The intent, with the side's objective in the scenario if it names no area of its own."""
    goal = scenario.objective
    if intent.area or not goal or goal.side != side:
        return intent
    return replace(intent, area=Area(goal.x, goal.y, goal.radius, goal.weight))
