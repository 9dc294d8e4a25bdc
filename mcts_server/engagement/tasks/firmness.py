"""Which of a search's orders matter. The others are taken back, so that their parts carry on.

One set of fresh runs chooses the orders, and another measures them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mcts_server.engagement.command.parts import Directive, Part
from mcts_server.engagement.model import Engagement
from mcts_server.engine.decision import Decision
from mcts_server.idle_parts import Action, with_part
from mcts_server.native import Rng
from mcts_server.samples import Sample
from mcts_server.simulators.environment import environment
from mcts_server.simulators.interrupts import interruptible
from mcts_server.statistics import Estimate, seeds

_CHOOSING, _MEASURING = 1, 2  # the purposes of seeds; 0 is that of the gain
_FEWEST, _ENOUGH = 8, 5000  # runs of one action
_NEGLIGIBLE = 0.005  # of reward, which runs from 0 to 1

Play = Callable[[Action, set[int], np.ndarray], Sample]
"""The runs of an action, with only its orders at some places, from some seeds."""


class Worth(NamedTuple):
    """What is lost without one order, and with the search's next choice in its place."""

    matters: Estimate
    rival: Directive | None = None
    rival_loses: Estimate | None = None

    @property
    def firm(self) -> bool:
        """Whether something is clearly lost without the order."""
        return self.matters.low > 0

    @property
    def rival_is_as_good(self) -> bool:
        """Whether the rival loses next to nothing, and clearly less than no order does."""
        loss = self.rival_loses
        return loss is not None and loss.mean <= _NEGLIGIBLE and loss.high < self.matters.mean


class Weighed(NamedTuple):
    """An action, and the worth of each order in it, by the place of its part."""

    action: Action
    worth: dict[int, Worth]


class _Stopped(Exception):
    pass


def weigh_orders(
    model: Engagement, decision: Decision, runs: int, batch: int, stop: Callable[[], bool]
) -> Weighed | None:
    """The decision's orders that matter, from about `runs` runs.

    None if `stop`, which is asked before each `batch` of them, says so.
    """
    env = environment(model.using(once=True))
    standing = env.runs(policy="scripted")

    def play(action: Action, kept: set[int], fresh: np.ndarray) -> Sample:
        first = np.array([*map(model.number, _only(model, action, kept))], np.int32)
        batches = []
        for some in np.split(fresh, range(batch, len(fresh), batch)):
            if stop():
                raise _Stopped
            batches.append(env.sample(standing.play(some, np.tile(first, (len(some), 1)))))
        return Sample.join(batches)

    with interruptible(stop), suppress(_Stopped):
        return _weigh(model, decision, runs, play)
    return None


def _weigh(model: Engagement, decision: Decision, runs: int, play: Play) -> Weighed:
    action, kept = decision.action, changed_places(model, decision.action)

    def fresh_seeds(purpose: int) -> np.ndarray:
        """For half of the runs, shared by the action and by it without each order."""
        return seeds(decision.seed, purpose, 0, min(runs // 2 // (1 + len(kept)), _ENOUGH))

    fresh = fresh_seeds(_CHOOSING)
    if not kept or len(fresh) < _FEWEST:
        return Weighed(action, {})
    whole = play(action, kept, fresh)  # all are compared with this, so small losses cannot add up
    for place in sorted(kept):
        if _is_negligible(whole.gain(play(action, kept - {place}, fresh))):
            kept.remove(place)

    fresh, worth = fresh_seeds(_MEASURING), {}
    ours = play(action, kept, fresh) if kept else whole
    for place in sorted(kept):
        worth[place] = alone = Worth(ours.gain(play(action, kept - {place}, fresh)))
        if alone.firm and (rival := _next_choice(model, decision, place)):
            loss = ours.gain(play(with_part(action, place, rival), kept, fresh))
            worth[place] = Worth(alone.matters, rival, loss)
    return Weighed(_only(model, action, kept), worth)


def _is_negligible(loss: Estimate) -> bool:
    """Whether a loss may be chance, and is shown to be small. In few runs, no loss is clear."""
    return loss.mean <= 2 * loss.stderr and loss.mean + loss.stderr <= _NEGLIGIBLE


def _next_choice(model: Engagement, decision: Decision, place: int) -> Directive | None:
    """The other order for a part that the search rated highest."""
    _, own, inherited = list(by_part(model, decision.action))[place]
    given = inherited if inherited and own.kind == "carry_on" else own
    rivals = [
        option
        for option in decision.parts[place]
        if option.visits
        and option.action.kind not in ("carry_on", "route")
        and option.action[1:] != given[1:]
    ]
    return max(rivals, key=lambda option: option.mean or 0).action if rivals else None


def _only(model: Engagement, action: Action, kept: set[int]) -> Action:
    """The action with no change but for the parts at these places."""
    dropped = changed_places(model, action) - kept
    excused, handed_down = [], []
    for place, (part, own, inherited) in enumerate(by_part(model, action)):
        default = Directive(part.name, "route" if inherited else "carry_on")
        excused.append(default if place in dropped else own)
        given = inherited if inherited and own.kind == "carry_on" else own
        handed_down.append(
            given._replace(unit=part.name) if place in kept else Directive(part.name)
        )
    # The route excuses a part from a directive to all, unless it had some other order before.
    return tuple(excused if kept and changed_places(model, excused) <= kept else handed_down)


def changed_places(model: Engagement, action: Sequence[Directive]) -> set[int]:
    """The places in an action of the smallest parts whose orders it changes."""
    start, numbers = model.initial_state(Rng(0)), model.roster.numbers
    changed = (model.ordered(start, action).orders != start.orders).tolist()
    return {
        place
        for place, part in enumerate(model.asked(model.blank))
        if part.leaf and any(changed[numbers[id]] for id in part.members)
    }


def by_part(
    model: Engagement, action: Sequence[Directive]
) -> Iterator[tuple[Part, Directive, Directive | None]]:
    """Each part, with its own directive, and the last before it that gave its entities orders."""
    in_force: dict[str, Directive] = {}
    for part, directive in zip(model.asked(model.blank), action, strict=True):
        yield part, directive, in_force.get(part.members[0])
        if directive.kind != "carry_on":
            in_force |= dict.fromkeys(part.members, directive)
