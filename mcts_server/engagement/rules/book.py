"""The rules of one battle, laid end to end as compiled code reads them."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numba import NumbaError

from mcts_server.engagement.battle.hooks import HOOKS
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.engagement.roster import Roster
from mcts_server.engagement.rules.breakpoints import Breakpoints
from mcts_server.engagement.rules.digging_in import DiggingIn
from mcts_server.engagement.rules.rule import Rule
from mcts_server.engagement.rules.smoke import SmokeScreens
from mcts_server.engagement.rules.suppression import Suppression
from mcts_server.errors import Error
from mcts_server.native import address_of, jit, specialise, word_of
from mcts_server.registry import registry
from mcts_server.scenario.types import Scenario
from mcts_server.validation import check_names, naming

_BUNDLED: dict[str, type[Rule]] = {
    "digging_in": DiggingIn,
    "breakpoints": Breakpoints,
    "suppression": Suppression,
    "smoke": SmokeScreens,
}
_compiled: Callable[[Any], Any] = cache(jit(boundscheck=True))


class RuleBook:
    """Those of the bundled rules, and of the rules that a scenario names, that have work to do."""

    def __init__(self, scenario: Scenario, roster: Roster) -> None:
        self.rules: dict[str, Rule] = {}
        named = {name: registry().get("rule", name) for name in sorted(scenario.rules)}
        for name, kind in (_BUNDLED | named).items():
            parameters = scenario.rules.get(name, {})
            with naming(f"the rule {name}"):
                _check(kind, name)
                check_names("parameter", parameters, kind.parameters)
                if (rule := kind.of(scenario, roster, **parameters)) is not None:
                    self.rules[name] = rule
        words = [rule.words for rule in self.rules.values()]
        self.words = np.concatenate([np.zeros(0, np.int64), *words]).view(float)
        self.starts = np.array([0, *accumulate(map(len, words))][:-1], np.int64)
        self.secrets = np.full(len(self.words), -1)  # the entity whose secret each word is
        self.measures: dict[str, int] = {}  # the word of each
        count = len(roster.entities)
        for start, (name, rule) in zip(self.starts.tolist(), self.rules.items(), strict=True):
            for field in rule.secrets:
                _check_floats(name, rule, field, (count,))
                self.secrets[start + word_of(rule, field) :][:count] = range(count)
            for field in rule.measures:
                _check_floats(name, rule, field, ())
                self.measures[f"{name}.{field}"] = start + word_of(rule, field)

    @property
    def hooked(self) -> int:
        """A bit for each hook that any rule handles."""
        rules = self.rules.values()
        return sum(any(hasattr(r, hook) for r in rules) << at for at, hook in enumerate(HOOKS))

    def link(self, f: Forces, state: State) -> None:
        """Fill in `f.handlers` with their addresses in this process."""
        for column, (name, rule) in enumerate(self.rules.items()):
            for row, (hook, examples) in enumerate(HOOKS.items()):
                if handler := getattr(type(rule), hook, None):
                    try:
                        found = specialise(_compiled(handler), rule, f, state, *examples)
                    except (NumbaError, TypeError) as error:
                        raise Error(
                            f"{hook} of the rule {name} does not compile: {error}"
                        ) from None
                    f.handlers[row, column] = address_of(found)


def _check(kind: Any, name: str) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Rule)):
        raise Error(f"the rule {name} must be a subclass of Rule, not {kind!r:.60}")
    check_names("handler", [member for member in dir(kind) if member.startswith("on_")], HOOKS)


def _check_floats(name: str, rule: Rule, field: str, shape: tuple[int, ...]) -> None:
    value = np.asarray(rule.fields().get(field))
    if value.dtype != float or value.shape != shape:
        wanted = "an array with a float for each entity" if shape else "a float"
        raise Error(f"the field {field} of the rule {name} must be {wanted}")
