"""The base class of rules."""

import math
from typing import Self

from mcts_server.engagement.roster import Roster
from mcts_server.native import TypedStruct
from mcts_server.scenario.types import Scenario


class Rule(TypedStruct):
    """Something more that happens in a battle. Its annotated fields are part of a run's state.

    A subclass has any of these handlers, which numba compiles:

        on_start(f, state)                      a run starts, or its secrets have been drawn afresh
        on_timer(f, state)                      the time in `timer` has come
        on_leg(f, state, number)                an entity sets off or halts, with new factors
        on_detection(f, state, side, number)    a side has come to hold an enemy
        on_shot(f, state, slot, x, y, shots)    shots fall at a point
        on_loss(f, state, number, elements)     an entity has lost some
        blocks_sight(f, state, one, other) -> bool
    """

    timer: float = math.inf  # in seconds from the start, as `state.time` is

    # These name fields, and have no annotations so that they are none themselves.
    parameters = tuple[str, ...]()  # that a scenario or a study may set
    measures = tuple[str, ...]()  # floats, that are reported at the end of a run
    secrets = tuple[str, ...]()  # floats by entity, known only to those who see that entity

    @classmethod
    def of(cls, scenario: Scenario, roster: Roster, **parameters: float) -> Self | None:
        """The rule as a battle starts, or None if it would have nothing to do."""
        return cls(**parameters)
