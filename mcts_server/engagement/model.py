"""The engagement model as a simulator: a battle whose commander gives directives."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from random import Random
from typing import Any, Self

import numpy as np

from mcts_server.engagement import recording
from mcts_server.engagement.battle.belief import shuffle
from mcts_server.engagement.battle.run import PAUSE
from mcts_server.engagement.battle.state import Order as OrderRow
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import ENEMY
from mcts_server.engagement.command import (
    allocating,
    cvo,
    features,
    options,
    policies,
    reviews,
    words,
)
from mcts_server.engagement.command.directives import PAUSED, list_directives
from mcts_server.engagement.command.offers import part_table
from mcts_server.engagement.command.parts import Directive, Labels, Part, parts_of, spans_of
from mcts_server.engagement.command.policies import greedy
from mcts_server.engagement.order_book import to_entities
from mcts_server.engagement.plan_book import standing
from mcts_server.engagement.simulator import Battle
from mcts_server.errors import InputError, LimitError, unknown
from mcts_server.native import Rng, Struct
from mcts_server.options import ALGORITHMS
from mcts_server.scenario.orders import Order
from mcts_server.scenario.types import KINDS_OF_ENEMY, Scenario

REACTIVE = {"mixture": 0.5, "scripted": 0.0, "reactive": 1.0}
"""For each assumption about the enemy, the probability that he is reactive."""
_BY_ENTITY = "cvo", "allocation"  # the policies that give orders to single entities
_NO_PROPOSAL = OrderRow.zeros(0)


class Engagement(Battle):
    """A commander who gives each part of a side a `Directive` now, and again as the battle goes.

    With an `opponent`, a run is the true battle against that enemy; with none, it is what the side
    expects. Either way a search samples the hidden, and expects the enemy that it is to `assume`.
    `orders` are the kinds that the side can obey. Without `groups`, each entity is a part. The
    other keywords are those of `Battle`.
    """

    labels: Labels
    opponents: Sequence[str] = KINDS_OF_ENEMY  # or his courses, if the scenario has any
    start = reviews.start
    apply = reviews.apply
    policy = greedy
    merit = allocating.merit
    once = False  # whether the first orders are the last
    follows = False  # whether later orders are those of `greedy`, with no choice

    def __init__(
        self,
        scenario: Scenario,
        side: str | None = None,
        *,
        orders: str | Sequence[str] | None = None,
        assume: str | None = None,
        opponent: str | None = None,
        groups: bool = True,
        **battle: Any,
    ) -> None:
        super().__init__(scenario, side, told=assume == "scripted", **battle)
        if not any(e.takes_orders for e in self.picture.own):
            raise InputError(f"{self.side} has no living unit that takes orders")
        if not (self.blank.living[ENEMY] or self.intent.area):
            raise InputError(f"the run is already over: {self.side} has no living enemy")
        self.assume, self.kinds = assume or "mixture", scenario.allowed_kinds(orders)
        if self.assume not in REACTIVE:
            raise unknown("kind of enemy to assume", self.assume, REACTIVE)
        self.assumed, self.proposal = REACTIVE[self.assume], _NO_PROPOSAL
        self.chances = self.plan_book.chances or dict.fromkeys(KINDS_OF_ENEMY, 0.5)
        self.opponents = tuple(self.chances)
        if self.has_courses and self.assume == "mixture":
            self.assumed = 0.0  # his courses say what he does
        self.news = reviews.news_needed(self.forces)
        self.named_sets = self.order_book.named_sets()
        self._arrange(opponent, groups)

    def _arrange(self, opponent: str | None, groups: bool) -> None:
        """Set the enemy, and the parts whose directives are asked for."""
        known = dict.fromkeys((*self.opponents, *KINDS_OF_ENEMY, *ALGORITHMS))
        if opponent is not None and opponent not in known:
            raise unknown("opponent", str(opponent), known)
        self.opponent, self.grouped = opponent, groups
        self.true, self.reacts = opponent is not None, REACTIVE.get(opponent or "", 0.0)
        self.course = self._course_number(opponent)
        roster, book = self.roster, self.order_book
        self.parts = parts_of(roster, self.nets, 0, groups)
        if opponent in ALGORITHMS:
            for side in sorted({roster.sides.index(e.side) for e in roster.party(ENEMY)}):
                name, taken = roster.sides[side], {part.name for part in self.parts}
                self.parts += [
                    part._replace(name=f"{name}'s {part.name}") if part.name in taken else part
                    for part in parts_of(roster, self.nets, side, True)
                ]
            vars(self).update(players=2, apply=reviews.apply_for_both, mover=reviews.mover)
        elif self.players > 1:
            del self.players, self.apply, self.mover
        self.table, self.members = part_table(
            self.forces, roster, book, self.parts, self.kinds, groups
        )
        self.commands = spans_of(self.parts, len(self.forces.commanders))
        self.blank = self._blank_for(self.parts[0].commander)
        self.labels = Labels(roster, book, self.parts)
        self.width = self.labels.width
        self.policies = {"scripted": policies.scripted, "greedy": greedy}
        if "react" in self.kinds:
            self.policies["reactive"] = policies.reactive
        aimed = bool(self.table["aims"].any()) and "attack" in self.kinds
        self.scratch = Struct(**cvo.room(self), **allocating.duel_room(self.forces, aimed))
        if aimed and all(len(p.members) == 1 for p in self.parts if p.leaf and p.side == 0):
            self.policies["cvo"] = cvo.cvo_policy
            if len(self.scratch.tag):
                self.policies["allocation"] = allocating.allocation

    def _course_number(self, name: str | None) -> int:
        return next((n for n, c in enumerate(self.plan_book.courses, 1) if c.name == name), 0)

    def _blank_for(self, commander: int) -> State:
        """One in which the first decision is made on this commander's picture."""
        blank, leads = self.blank.copy(), self.commands["last"][commander] > 0
        blank.commander, blank.picture = commander, self.nets.commanders[commander][1]
        blank.part, blank.contested = self.commands["first"][commander], not leads
        return blank

    @property
    def has_courses(self) -> bool:
        """Whether the scenario gives the enemy some, so that it may pay to wait and see."""
        return bool(self.plan_book.courses)

    @property
    def order_delay(self) -> float:
        """The seconds before an order to the side takes effect. A leader's has none."""
        return float(self.forces.sides["order_delay"][0])

    @property
    def whole_side(self) -> Self:
        """The model in which all of the side's commanders are asked, each on his own picture."""
        return self.using(blank=self._blank_for(0))

    @property
    def leaders(self) -> list[Self]:
        """The model as each of the side's commanders has it. There is one, unless he delegates."""
        own = dict.fromkeys(part.commander for part in self.parts if part.side == 0)
        return [self.using(blank=self._blank_for(commander)) for commander in own]

    def expecting(self, enemy: str) -> Self:
        """What the whole side expects if the enemy is one of `opponents`."""
        course = self._course_number(enemy)
        assumed = self.assumed if course else REACTIVE[enemy]
        return self.whole_side.using(course=course, assumed=assumed)

    def against(self, opponent: str | None = None, policy: str | None = None) -> Self:
        """The true battle against this enemy, with the parts that `policy` gives orders to."""
        opponent = opponent or self.opponent or "scripted"
        groups = self.grouped and (policy not in _BY_ENTITY or policy in self.policies)
        if (opponent, groups) == (self.opponent, self.grouped):
            return self
        model = self.using()
        model._arrange(opponent, groups)
        return model.with_leaf_value() if self.method("estimate") else model

    def with_leaf_value(self) -> Self:
        """A copy whose searches judge a state by fire allocation, in place of rollouts."""
        scratch = Struct(**cvo.room(self), **allocating.duel_room(self.forces, True))
        if not len(scratch.tag):
            raise LimitError("the engagement is too large for fire allocation as a leaf value")
        estimate = allocating.leaf_value if self.players == 1 else allocating.leaf_values
        policy = self.policies.get("allocation", greedy)  # whose value that is
        return self.using(scratch=scratch, estimate=estimate, policy=policy)

    def for_rules(self) -> Self:
        """A copy with named features, from which `distil` learns a rule for each part."""
        names = features.NAMES
        return self.using(encode=features.encode, feature_count=len(names), feature_names=names)

    def proposing(
        self, orders: Iterable[Order], state: State | None = None
    ) -> tuple[Self, tuple[Directive, ...]]:
        """A copy with one more action, which gives the side exactly these orders; and that action.

        It is for `state`, or the start. An entity that they leave out has the scenario's own order.
        """
        book, state = self.order_book, state or self.blank
        orders, own = to_entities(self.scenario, orders), self.forces.orders.copy()
        if len(standing(orders)) < len(orders):
            raise InputError("orders in a sequence, or with a name, a start or a way, are a plan")
        own["kind"][self.forces.plans.sequences["last"][0] > 0] = -1  # it keeps to its plan
        rows = book.amended(own, orders)
        forces = self.forces.replace(type_sets=book.type_sets())
        model = self.using(forces=forces, proposal=rows[: self.roster.first[1]])
        return model, self._whole(state, "proposed")

    def obeying(
        self, actions: Sequence[Sequence[Directive]], spared: Collection[str] = ()
    ) -> tuple[Self, np.ndarray]:
        """A copy, and the numbers of its first actions, which give exactly the orders that these
        come to, but none to the entities `spared`.

        There is one action for each commander who is asked. It need not be one that he is offered.
        """
        rows, first = OrderRow.zeros(len(self.entities)), []
        rows["kind"] = -1
        for whole, *parts in actions:
            commander = next(part.commander for part in self.parts if part.name == whole.unit)
            leader = self.using(blank=self._blank_for(commander))
            start = leader.initial_state(Rng(0))
            after = leader.ordered(start, [whole, *parts])
            changed = self.changed(start, after)
            rows[changed] = after.orders[changed]
            first += [Directive(whole.unit, "proposed"), *(Directive(d.unit) for d in parts)]
        rows["kind"][[self.roster.numbers[id] for id in spared]] = -1
        return self.using(proposal=rows), np.array([*map(self.number, first)], np.int32)

    @property
    def run_seconds(self) -> float:
        """About how long one run takes, by the model's size and not by the clock."""
        count = len(self.entities)
        hills = 2 + count**0.5 / 6 if self.scenario.terrain else 1
        return 4e-6 * count * (1 + count / 4000) * hills

    def runs_in(self, seconds: float) -> int:
        """About how many runs take this long, and at least one."""
        return max(1, int(seconds / self.run_seconds))

    @property
    def max_actions(self) -> int:
        slowed = max(slows.bit_count() for slows in self.table["slows"].tolist())
        plain = self.width if self.table["aims"].any() else options.ATTACKS
        return plain + slowed * len(options.SEARCHED_PACES)

    def number(self, action: Hashable) -> int:
        return self.labels.number(action)

    def legal(self, state: State, out: np.ndarray) -> int:
        if self.follows and state.reviews > 0 and state.part >= 0:
            out[0] = greedy(self, state, None)
            return 1
        out[0] = options.CARRY_ON
        return list_directives(self, state, out) if state.part >= 0 else int(state.part == PAUSED)

    def midway(self, state: State) -> bool:
        return state.given > 0

    def reseeded(self, state: State, rng: Random) -> State:
        """The same state, secrets and all, with other random numbers for the rest of the run."""
        state = state.copy()
        shuffle(self.forces, state, Rng(rng.getrandbits(64)))
        return state

    # Actions, as orders and as words.

    def asked(self, state: State) -> list[Part]:
        """The parts that the decision in `state` has directives for."""
        if state.part < 0:
            return self.parts[: state.part == PAUSED]
        strengths, numbers = state.entities["strength"], self.roster.numbers
        return [
            part
            for part in self.parts[state.part :]
            if part.commander == state.commander
            and any(strengths[numbers[id]] for id in part.members)
        ]

    def offers(self, part: Part, directive: Directive) -> bool:
        """Whether a part could itself be given another's directive, of those that name no enemy."""
        offers = int(self.table["offers"][self.parts.index(part)])
        return bool(offers >> self.number(directive) % self.width & 1)

    def _whole(self, state: State, kind: str, aim: str | None = None) -> tuple[Directive, ...]:
        """The action that gives one directive to the whole side."""
        return tuple(
            Directive(part.name, kind, aim)
            if part.top and (kind != "proposed" or at == 0)
            else Directive(part.name)
            for at, part in enumerate(self.asked(state))
        )

    def courses(self, state: State) -> dict[str, tuple[Directive, ...]]:
        """Whole actions that someone might really choose, by name: one directive for the side."""
        return {
            words.infinitive(first, self.names): self._whole(state, first.kind, first.aim)
            for first in self.actions(state)
            if isinstance(first, Directive) and first.kind != "proposed"
            if first.weapon is None and first.pace == 1
        }

    def ordered(self, state: State, action: Sequence[Directive]) -> State:
        """The state once an action's orders are given, as though they took no time to arrive."""
        state, rng, model = state.copy(), Rng(0), self._without_post()
        state.work, commander = PAUSE, state.commander
        given = {directive.unit: directive for directive in action}
        while state.part >= 0 and state.commander == commander:
            name = self.parts[state.part].name
            model._call("apply", state, self.number(given.get(name, Directive(name))), rng)
        return state

    def _without_post(self) -> Self:
        if not self.forces.sides["posts"].any():
            return self
        sides = self.forces.sides.copy()
        sides["posts"] = False
        return self.using(forces=self.forces.replace(sides=sides))

    def changed(self, state: State, after: State) -> np.ndarray:
        """Whether each entity has been given another order, or taken off its plan."""
        return np.asarray((after.orders != state.orders) | (after.progress != state.progress))

    def keeps_to_plan(self, state: State, number: int) -> bool:
        """Whether an entity is carrying out a step of its plan, or has one to come."""
        step, following, last, _ = state.progress[number:][:1].item()
        return step >= 0 or following < last

    def orders_of(self, state: State, action: Sequence[Directive]) -> list[Order]:
        """The new order of each entity whose order an action changes."""
        after = self.ordered(state, action)
        changed = np.flatnonzero(self.changed(state, after)).tolist()
        return [self.order_book.order(after, number) for number in changed]

    def describe(self, action: Any, form: str = "present") -> str:
        """An action's changes, or one directive, in a commander's words; see `words.sentence`."""
        if isinstance(action, Directive):
            return words.sentence(action, self.names, form)
        changes = [directive for directive in action if directive.kind != "carry_on"]
        return "; ".join(self.describe(d, form) for d in changes or action[:1])

    def describe_choice(self, directive: Directive) -> str:
        """What a directive tells whichever part it is given to."""
        return words.infinitive(directive, self.names)

    def situation(self, state: State, action: Any = ()) -> dict[str, Any]:
        return super().situation(state) | {"orders": self.briefing(state, action)}

    def briefing(self, state: State, action: Sequence[Directive]) -> list[dict[str, Any]]:
        """For each directive of an action: who is to do what, and whether that is a change."""
        after, rows = self.ordered(state, action) if action else state, []
        named = {part.name: part for part in self.parts}
        for directive in action:
            members = [self.roster.numbers[id] for id in named[directive.unit].members]
            living = [number for number in members if state.entities["strength"][number]] or members
            order = self.order_book.order(after, living[0])
            changed = directive.kind != "carry_on"
            told = words.infinitive(directive._replace(pace=1), self.names)
            if directive.kind in ("carry_on", "route"):
                en_route = after.entities["waypoint"] < after.entities["last_waypoint"]
                told = words.continuing(order, en_route[living[0]], self.names)
                told = words.ON_PLAN if self.keeps_to_plan(after, living[0]) else told
            rows.append(
                {"unit": directive.unit, "who": self.names.get(directive.unit, directive.unit)}
                | {
                    "words": told + words.slowly(order) * (directive.kind != "proposed"),
                    "units": [self.entities[n].id for n in living],
                    "changed": changed,
                }
                | {"target": order.target, "x": order.x, "y": order.y}
            )
        return rows

    def kills(
        self, state: State, actions: Sequence[Any] = (), policy: str = "scripted"
    ) -> list[dict[str, Any]]:
        """A row for each kill of the run from `state`: these whole actions, and then `policy`."""
        return recording.kills(self, state, actions, policy)

    def playback(
        self,
        state: State,
        actions: Sequence[Any] = (),
        policy: str = "scripted",
        frames: int = 120,
    ) -> dict[str, Any]:
        """That run as JSON for a map: frames, shots, kills and events."""
        return recording.playback(self, state, actions, policy, frames)
