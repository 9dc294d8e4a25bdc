"""The engagement model as a simulator. `docs/engagement.md` gives its rules."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, Self

import numpy as np

from mcts_server.engagement import allocating, cvo, tables
from mcts_server.engagement.combat import CONTACT, DEATH, advance, hide, is_over, score
from mcts_server.engagement.intent import Intent
from mcts_server.engagement.orders import CarryOn, Labels, call_next, decode, list_orders
from mcts_server.engagement.picture import picture
from mcts_server.engagement.policies import assess, claim, greedy, scripted
from mcts_server.engagement.samplers import Sampler, sample_worlds
from mcts_server.engine.playouts import playouts
from mcts_server.errors import InputError, LimitError
from mcts_server.native import Rng, Struct
from mcts_server.scenario.types import Box, Entity, Scenario
from mcts_server.simulators.compiled import Compiled

DEFAULT_HORIZON = 600.0  # seconds, where neither the scenario nor the intent gives one
_PILOT_RUNS = 200  # of each rollout policy, at most
_PILOT_SECONDS = 0.005  # for one batch of them; there are up to ten


class Battle(Compiled):
    """The entities of a scenario, as one side knows them. A subclass adds the decisions."""

    def __init__(
        self,
        scenario: Scenario,
        side: str | None = None,
        *,
        intent: Intent | None = None,
        sampler: str | Sampler | None = None,
    ) -> None:
        self.scenario, self.intent = scenario, intent or Intent()
        self.picture = known = picture(scenario, side)
        self.entities = tables.roster(known)
        self.notes = list(known.notes)
        self.forces = tables.forces(
            known, self.intent, self._duration(), sample_worlds(known, sampler)
        )
        self.blank = tables.blank_state(self.forces)
        self.scratch = Struct(
            plans=np.zeros(len(self.entities), tables.PLAN),
            **cvo.room(self.forces),
            **allocating.room(self.forces),
        )

    def _duration(self) -> float:
        now, stop = self.scenario.time, self.scenario.stop_time
        if self.intent.horizon is not None:
            return self.intent.horizon
        if stop is None:
            self.notes.append(f"There is no stop time, so the horizon is {DEFAULT_HORIZON:g} s.")
            return DEFAULT_HORIZON
        if stop <= now:
            raise InputError(
                f"the run is already over: its time, {now:g} s, has reached its stop time, "
                f"{stop:g} s. Give a horizon to look further"
            )
        return stop - now

    def describe(self, action: Hashable) -> str:
        """An action, for people."""
        return str(action)

    def situation(self, state: Struct, action: Hashable = ()) -> dict[str, Any]:
        """What the side knows of a state, and the orders of an action, as JSON for a map."""
        own = self.forces.own
        return {
            "time": self.scenario.time + state.time,
            "entities": [
                {"id": entity.id, "x": float(now["x"]), "y": float(now["y"])}
                | {"own": number < own, "alive": bool(now["alive"])}
                for number, (entity, now) in enumerate(
                    zip(self.entities, state.entities, strict=True)
                )
                if number < own or now["seen"]
            ],
            "orders": [],
        }

    def scenario_at(self, state: Struct) -> Scenario:
        """A state as a scenario, such as a simulation would send in mid-run.

        Undetected enemies are in it, each with a box around the places that it may have reached.
        """
        f, rng = self.forces, Rng(0)
        guesses = [state.copy() for _ in range(0 if state.entities["seen"][f.own :].all() else 64)]
        for guess in guesses:
            hide(f, guess, rng)
        places = np.array([guess.entities for guess in guesses], tables.ENTITY)
        current = {}
        for number, (entity, now, traits) in enumerate(
            zip(self.entities, state.entities, f.traits, strict=True)
        ):
            box = None
            if number >= f.own and not now["seen"]:
                xs, ys = places[:, number]["x"].tolist(), places[:, number]["y"].tolist()
                box = Box(min(xs), min(ys), max(xs), max(ys))
            rounds = state.rounds[traits["first_slot"] : traits["last_slot"]]
            ahead = int(traits["last_waypoint"] - now["waypoint"]) + int(now["pace"] > 0)
            current[entity.id] = replace(
                entity,
                x=float(now["x"]),
                y=float(now["y"]),
                weapons=[
                    weapon.loaded(None if weapon.rounds is None else int(left))
                    for weapon, left in zip(entity.weapons, rounds, strict=True)
                ],
                route=entity.route[len(entity.route) - ahead :],
                box=box,
                detected=bool(now["seen"]),
                alive=bool(now["alive"]),
                target=self.entities[now["target"]].id if now["target"] >= 0 else None,
            )
        entities = [current.get(entity.id, entity) for entity in self.scenario.entities]
        return replace(self.scenario, entities=entities, time=self.scenario.time + state.time)


class Engagement(Battle):
    """A commander who gives each unit an order now, and again at each contact and death.

    An action is one `Order`, and a decision the tuple of them. With `routes`, a unit that has a
    route may `CarryOn` instead; without, only one that has nothing to attack. `closes` says whether
    the rollout policy sends units after enemies that are out of range; by default both are tried.
    """

    labels: Labels
    policy = greedy
    merit = allocating.merit

    def __init__(
        self,
        scenario: Scenario,
        side: str | None = None,
        *,
        intent: Intent | None = None,
        sampler: str | Sampler | None = None,
        routes: bool = True,
        closes: bool | None = None,
    ) -> None:
        super().__init__(scenario, side, intent=intent, sampler=sampler)
        name = self.picture.side
        if not self.forces.commanded:
            raise InputError(f"{name} has no living unit that takes orders")
        if not (self.blank.enemies or self.intent.area):
            raise InputError(f"the run is already over: {name} has no living enemy")
        self.labels = Labels(self.entities, self.forces.commanded, self.forces.own)
        self._widest = 2 + self.blank.enemies * max(len(unit.weapons) for unit in self.picture.own)
        self.routes, self.pilot_runs = routes, 0
        self.policies = {"cvo": cvo.cvo_policy, "greedy": greedy, "scripted": scripted}
        if len(self.scratch.tag):
            self.policies["allocation"] = allocating.allocation
        self.errand = math.inf  # the longest approach that the rollout policy orders, in seconds
        if not (self._closing_pays() if closes is None else closes):
            self.errand = 0.0

    def _closing_pays(self) -> bool:
        """False if a few paired runs show that units do better to wait for the enemy."""
        mobile = [unit for unit in self.picture.own if unit.speed or unit.route]
        if not self.picture.hidden:  # there is nothing to try if all are in range already
            mobile = [
                unit for unit in mobile if unit.route or not _reaches(unit, self.picture.contacts)
            ]
        if not mobile:
            return True
        waiting, gains = self.using(errand=0.0), np.zeros(0)
        batch = min(_PILOT_RUNS, self.runs_in(_PILOT_SECONDS))
        for first in range(0, min(_PILOT_RUNS, self.runs_in(10 * _PILOT_SECONDS)), batch):
            seeds = np.arange(first, first + batch)
            gains = np.append(
                gains, playouts(waiting, seeds).returns - playouts(self, seeds).returns
            )
            error = gains.std() / math.sqrt(len(gains))
            if len(gains) >= 8 and abs(gains.mean()) >= 3 * error:
                break
        self.pilot_runs = 2 * len(gains)
        return bool(gains.mean() <= error)

    @property
    def run_seconds(self) -> float:
        """About how long one run takes, by the model's size and not by the clock."""
        f = self.forces
        pairs = 2 * len(f.slots) * f.own * (len(f.traits) - f.own) / len(f.traits)
        return 0.5e-6 * len(f.traits) + 0.35e-6 * pairs

    def runs_in(self, seconds: float) -> int:
        """About how many runs take this long, and at least one."""
        return max(1, int(seconds / self.run_seconds))

    def with_leaf_value(self) -> Self:
        """A copy whose searches judge a state by fire allocation, in place of rollouts."""
        if not len(self.scratch.tag):
            raise LimitError("the engagement is too large for fire allocation as a leaf value")
        return self.using(estimate=allocating.leaf_value)

    @property
    def max_actions(self) -> int:
        return self._widest

    def number(self, action: Hashable) -> int:
        return self.labels.number(action)

    def start(self, state: Struct, rng: Random) -> None:
        hide(self.forces, state, rng)
        assess(self.forces, state)

    def redraw(self, state: Struct, rng: Random) -> None:
        hide(self.forces, state, rng)

    def legal(self, state: Struct, out: np.ndarray) -> int:
        return list_orders(self.forces, state, self.routes, out)

    def apply(self, state: Struct, action: int, rng: Random) -> float:
        f, entity = self.forces, state.entities[state.unit]
        entity.slot, entity.target = decode(f, action)
        entity.holding = action < f.commanded
        state.given += 1
        call_next(f, state, state.unit + 1)
        if state.unit >= 0 and entity.target >= 0:
            claim(f, state, entity.slot, entity.target)
        advanced = state.unit < 0
        while state.unit < 0:
            advance(f, state, self.scratch, f.duration, DEATH | CONTACT, rng)
            if is_over(f, state):
                return score(f, state)
            call_next(f, state, 0)
        if advanced:
            state.given = 0
            assess(f, state)
        return 0.0

    def midway(self, state: Struct) -> bool:
        return state.given > 0 and state.unit >= 0

    def view(self, state: Struct, player: int) -> int:
        return state.story

    def describe(self, action: Any) -> str:
        return "; ".join(map(_words, _parts(action)))

    def situation(self, state: Struct, action: Any = ()) -> dict[str, Any]:
        orders = [order._asdict() for order in _parts(action) if not isinstance(order, CarryOn)]
        return super().situation(state) | {"orders": orders}


def _reaches(unit: Entity, enemies: Sequence[Entity]) -> bool:
    reach = min([weapon.max_range for weapon in unit.weapons], default=math.inf)
    return all(math.hypot(e.x - unit.x, e.y - unit.y) <= reach for e in enemies)


def _parts(action: Any) -> tuple[Any, ...]:
    return (action,) if hasattr(action, "unit") else action


def _words(order: Any) -> str:
    if order.target is not None:
        return f"{order.unit} attacks {order.target} with {order.weapon}"
    return f"{order.unit} {'carries on' if isinstance(order, CarryOn) else 'holds'}"
