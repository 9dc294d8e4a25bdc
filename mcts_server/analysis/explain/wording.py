"""Actions in words."""

from collections.abc import Sequence
from typing import Any

from mcts_server.analysis.explain.candidates import differing
from mcts_server.analysis.reports.words import clipped, listed
from mcts_server.simulators.interface import Environment

_NAMED = 2  # parts of a joint action, in a headline
_LENGTH = 70  # of each


class Wording:
    """Words for a simulator's actions: its own if it has `describe`, or else their plain text."""

    def __init__(self, world: Environment) -> None:
        self.world = world

    def part(self, part: Any) -> str:
        """One part of a joint action, or the whole of another."""
        return self.world.describe((part,) if self.world.traits.joint else part)

    def orders(self, state: Any, action: Any) -> list[tuple[str, str]]:
        """Who is told what, for each part of a joint action."""
        return [(f"Part {number}", self.part(part)) for number, part in enumerate(action, 1)]

    def against(self, action: Any, taken: Any) -> str:
        """Of a joint action, only the parts that differ from the one `taken`."""
        changed = [action[place] for place in differing(self.world, action, taken)]
        if not changed or len(changed) == len(action):
            return self.world.describe(action)
        return f"instead, {'; '.join(map(self.part, changed))}"

    def doing(self, action: Any, places: Sequence[int], scripted: bool) -> str:
        """An action as the subject of a sentence. Of a joint one, the parts at `places`."""
        if scripted and len(places) > 1:
            return "keeping to the script"
        parts = [action[place] for place in places[:_NAMED]] or self.world.parts_of(action)
        words = [f"“{clipped(self.part(part), _LENGTH)}”" for part in parts]
        if more := len(places[_NAMED:]):
            words.append(f"{more} more")
        return f"choosing {listed(words)}"
