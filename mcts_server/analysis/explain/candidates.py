"""The options that someone might really choose at a decision."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from mcts_server.engine.decision import Decision
from mcts_server.idle_parts import with_part
from mcts_server.simulators.interface import RANDOM, Environment

_LISTED = 60  # actions that are all tried; of more, a search picks
_FAVOURITES = 4  # of a search's joint actions
_CHANGES = 24  # joint actions that differ in one part from the one taken


def is_wide(env: Environment, state: Any) -> bool:
    """Whether there are too many actions to try them all."""
    return env.traits.joint or env.traits.samples_actions or len(env.actions(state)) > _LISTED


def candidates(
    env: Environment,
    state: Any,
    worlds: Sequence[Any],
    taken: Any,
    search: Decision | None,
    then: str,
) -> tuple[list[Any], int | None]:
    """Distinct actions, the one `taken` first, and which of them is the script's."""
    names = dict.fromkeys(name for name in (env.policy_names[0], then) if name != RANDOM)
    rules = [env.policy(name) for name in names if name in env.policy_names]
    usual = [env.complete(state, (), rule).action for rule in rules]
    runs = env.runs(worlds)

    def numbers(action: Any) -> tuple[int, ...]:
        return tuple(map(runs.number, env.parts_of(action)))

    def legal(action: Any) -> tuple[Any, ...]:
        """A change to one part may leave a later one illegal, which the script then mends."""
        parts = runs.parts(0, np.array(numbers(action), np.int32))
        return tuple(map(runs.action, parts.taken.tolist()))

    if not search or not is_wide(env, state):
        others = list(env.actions(state))
    elif not env.traits.joint:
        others = [o.action for o in search.options[:_LISTED] if env.allows(state, o.action)]
    else:
        favourites = [env.parts_of(option.action) for option in search.options[:_FAVOURITES]]
        changes = islice(_changes(taken, search), _CHANGES)
        others = list(map(legal, [search.action, *favourites, *changes]))
    distinct: dict[tuple[int, ...], Any] = {}
    for action in (taken, *usual, *others):
        distinct.setdefault(numbers(action), action)
    return list(distinct.values()), list(distinct).index(numbers(usual[0])) if usual else None


def differing(env: Environment, action: Any, other: Any) -> list[int]:
    """The places at which two joint actions differ. Other actions have none."""
    pairs = zip(action, other, strict=False) if env.traits.joint else ()
    return [place for place, (one, another) in enumerate(pairs) if one != another]


def _changes(taken: tuple[Any, ...], search: Decision) -> Iterator[tuple[Any, ...]]:
    """Each part in turn changed to the search's best other choice for it, then to its next..."""
    ranked = [
        [with_part(taken, place, option.action) for option in options if option.action != part]
        for place, (part, options) in enumerate(zip(taken, search.parts, strict=False))
    ]
    for rank in zip_longest(*ranked):
        yield from filter(None, rank)
