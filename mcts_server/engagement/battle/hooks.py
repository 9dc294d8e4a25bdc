"""Tells the rules, and the log, what happens."""

import numpy as np

from mcts_server.engagement.battle.queue import schedule_rule
from mcts_server.engagement.battle.state import State
from mcts_server.engagement.battle.tables import Forces
from mcts_server.native import call, jit

HOOKS = {
    "on_start": (),
    "on_timer": (),
    "on_leg": (0,),
    "on_detection": (0, 0),
    "on_shot": (0, 0.0, 0.0, 0.0),
    "on_loss": (0, 0),
    "blocks_sight": ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)),
}
"""The handlers that a `Rule` may have, with examples of their arguments after `f` and `state`."""
ON_START, ON_TIMER, ON_LEG, ON_DETECTION, ON_SHOT, ON_LOSS, BLOCKS_SIGHT = range(len(HOOKS))


@jit(inline=True)
def _call(f: Forces, state: State, hook: int, rule: int, arguments: tuple) -> None:
    own = np.int64(state.rules.ctypes.data) + 8 * f.rule_starts[rule]
    call(f.handlers[hook, rule], state.answer, (own, f, state) + arguments)  # noqa: RUF005


@jit
def tell(f: Forces, state: State, hook: int, rule: int, arguments: tuple) -> None:
    """Call one rule's handler, if it has one. That may set the rule's timer, its first word."""
    if f.handlers[hook, rule]:
        before = state.rules[f.rule_starts[rule]]
        _call(f, state, hook, rule, arguments)
        if state.rules[f.rule_starts[rule]] != before:
            schedule_rule(f, state, rule)


@jit(inline=True)
def tell_all(f: Forces, state: State, hook: int, arguments: tuple) -> None:
    """Call every rule's."""
    if f.hooked >> hook & 1:
        for rule in range(len(f.rule_starts)):
            if f.handlers[hook, rule]:
                tell(f, state, hook, rule, arguments)


@jit
def is_blocked(f: Forces, state: State, line: tuple) -> bool:
    """Whether any rule blocks the line of sight between two points (x, y, altitude)."""
    for rule in range(len(f.rule_starts)):
        if f.handlers[BLOCKS_SIGHT, rule]:
            _call(f, state, BLOCKS_SIGHT, rule, line)
            if state.answer[0]:
                return True
    return False


@jit(inline=True)
def log(f: Forces, event: int, time: float, actor: int, subject: int, slot: int, at: tuple) -> None:
    """Note an event at (x, y, distance), if such events are being recorded."""
    if f.logs & event:
        row = f.log[min(f.logged, len(f.log) - 1)]
        row.event, row.time, row.actor, row.subject, row.slot = event, time, actor, subject, slot
        row.x, row.y, row.distance = at
        f.logged += 1
