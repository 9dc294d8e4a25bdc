"""Actions in words: a simulator's own, or for a battle the commander's."""

from collections.abc import Sequence
from typing import Any

from mcts_server.analysis.explain.candidates import differing
from mcts_server.analysis.reports.words import clipped, counted, joined_by_and
from mcts_server.engagement.command.parts import Directive
from mcts_server.engagement.command.words import particulars
from mcts_server.simulators.interface import SCRIPTED, Environment

_NAMED, _UNITS = 2, 4  # in a headline: parts of a joint action; units that a battle's go to
_LENGTH = 70  # of the words for one part


class Wording:
    """Words for a simulator's actions: by its `describe`, or else their plain text."""

    as_scripted = "keep to the script"

    def __init__(self, env: Environment) -> None:
        self.env = env

    def whole(self, state: Any, action: Any) -> str:
        """An action."""
        return self.env.describe(action)

    def afterwards(self, policy: str) -> str:
        """What plays on after an option, and so has a share in its figures."""
        return f"After each option, {policy} plays on."

    def part(self, part: Any) -> str:
        """One part of a joint action, or the whole of another."""
        return self.env.describe((part,) if self.env.traits.joint else part)

    def orders(self, state: Any, action: Any) -> list[tuple[str, str]]:
        """Who is told what, for each part of a joint action."""
        return [(f"Part {number}", self.part(part)) for number, part in enumerate(action, 1)]

    def plain(self, state: Any, action: Any) -> Any:
        """The action in the form that is easiest to say."""
        return action

    def against(self, action: Any, taken: Any) -> str | None:
        """The parts of a joint action that differ from the one `taken`, if they are not all."""
        changed = [self.part(action[place]) for place in differing(self.env, action, taken)]
        return f"instead, {'; '.join(changed)}" if changed and len(changed) < len(action) else None

    def command(self, state: Any, action: Any, places: Sequence[int], scripted: bool) -> str:
        """An action in the imperative. Of a joint one, the parts at `places`, the first by name."""
        if scripted and len(places) > 1:
            return self.as_scripted
        words, named = self._imperative(state, action, places)
        more = len(places[named:])
        return f"{words} (with {counted(more, 'more change')})" if more else words

    def rival(self, state: Any, action: Any, places: Sequence[int], scripted: bool) -> str:
        """What follows the `command` for another action, and `rather than`."""
        return self.command(state, action, places, scripted).removeprefix("choose ")

    def _imperative(self, state: Any, action: Any, places: Sequence[int]) -> tuple[str, int]:
        """The words, and how many of the places they cover."""
        parts = [action[place] for place in places[:_NAMED]] or self.env.parts_of(action)
        quoted = [f"“{clipped(self.part(part), _LENGTH)}”" for part in parts]
        return f"choose {joined_by_and(quoted)}", _NAMED


class BattleWording(Wording):
    """Words for the orders of an `Engagement`."""

    as_scripted = "give no new orders"

    def whole(self, state: Any, action: Any) -> str:
        """Orders that were given entity by entity, as an old record's are, are spelt out."""
        battle = self.env.simulator
        if all(directive.kind == "carry_on" for directive in action):
            return "No new orders"
        if action[0].kind == "proposed" and (orders := battle.orders_of(state, action)):
            return "; ".join(
                battle.describe(Directive(o.unit, o.kind, o.target, o.weapon))
                + particulars(o)
                + (f" at up to {o.speed:.2g} m/s" if o.speed else "")
                for o in orders
            )
        return self.env.describe(action)

    def afterwards(self, policy: str) -> str:
        if policy == SCRIPTED:
            return "No later orders are given."
        return (
            f"The figures are not for these orders alone: the policy {policy} gives later ones, "
            "which may change where units go and how fast. To give none, use --then scripted."
        )

    def orders(self, state: Any, action: Any) -> list[tuple[str, str]]:
        """A large side is divided by type, and such a part is called `every tank`."""
        battle = self.env.simulator
        types = {entity.type for entity in battle.entities} - set(battle.names.values())
        rows = battle.briefing(state, action)
        return [("every " * (row["who"] in types) + row["who"], row["words"]) for row in rows]

    def plain(self, state: Any, action: Any) -> Any:
        """An order to the whole side that some groups are excused from goes to each of the others.

        Otherwise "all withdraw, but for the infantry" would never mention the tanks.
        """
        side, *parts = self.env.simulator.asked(state)
        groups, covered = [], set[str]()
        for place, part in enumerate(parts, 1):
            if covered.isdisjoint(part.members) and set(part.members) <= set(side.members):
                groups.append(place)
                covered.update(part.members)
        obeying = [place for place in groups if action[place].kind == "carry_on"]
        if obeying == groups or action[0].kind in ("carry_on", "proposed") or action[0].pace < 1:
            return action
        told = [Directive(side.name), *action[1:]]
        for place in obeying:
            told[place] = action[0]._replace(unit=action[place].unit)
        return self.env.complete(state, told, self.env.policy(SCRIPTED)).action

    def rival(self, state: Any, action: Any, places: Sequence[int], scripted: bool) -> str:
        if len(places) == 1:
            return clipped(self.orders(state, action)[places[0]][1], _LENGTH)
        return super().rival(state, action, places, scripted)

    def _imperative(self, state: Any, action: Any, places: Sequence[int]) -> tuple[str, int]:
        """Those who are given the same order are named together."""
        orders = self.orders(state, action)
        told: dict[str, list[str]] = {}
        for who, what in (orders[place] for place in places[:_UNITS]):
            if what in told or len(told) < _NAMED:
                told.setdefault(what, []).append(clipped(who))
        phrases = [
            f"{joined_by_and(sorted(units))} to {clipped(what, _LENGTH)}"
            for what, units in told.items()
        ]
        return f"order {', and '.join(phrases)}", sum(map(len, told.values()))
