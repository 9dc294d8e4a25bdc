"""Which of a search's orders matter. The others are taken back, so that their parts carry on.

One set of fresh runs chooses the orders, and another measures them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from mcts_server.engagement.command.options import PACES, SEARCHED_PACES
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


class Play(Protocol):
    def __call__(self, action: Action, fresh: np.ndarray, spared: Collection[str] = ()) -> Sample:
        """The runs of an action from some seeds, with no new order to the entities `spared`."""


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
        if loss is None or loss.high < -_NEGLIGIBLE:
            return False
        return loss.mean <= _NEGLIGIBLE and loss.high < self.matters.mean


class Weighed(NamedTuple):
    """An action, and the worth of each order in it, by the place of its part."""

    action: Action
    worth: dict[int, Worth]


class Command(NamedTuple):
    """What one commander has decided."""

    model: Engagement  # as he has it
    decision: Decision
    weighed: Weighed  # as much of that as is taken


class _Stopped(Exception):
    pass


def weigh_orders(
    commands: Sequence[Command], runs: int, batch: int, stop: Callable[[], bool]
) -> list[Command]:
    """The commands with only the orders that matter, from about `runs` runs for each.

    Each commander chooses on his own picture. His orders are then measured beside the others'.
    There are none if `stop`, which is asked before each `batch` of runs, says so.
    """

    def player(model: Engagement, before: Sequence[Action], after: Sequence[Action]) -> Play:
        """For an action that comes between those of other commanders."""
        model = model.using(once=not model.has_courses)

        def play(action: Action, fresh: np.ndarray, spared: Collection[str] = ()) -> Sample:
            actions, batches = [*before, action, *after], []
            obeying, first = model.obeying(actions, spared)
            env = environment(obeying)
            standing = env.runs() if model.has_courses else env.runs(policy="scripted")
            for some in np.split(fresh, range(batch, len(fresh), batch)):
                if stop():
                    raise _Stopped
                found = standing.play(some, np.tile(first, (len(some), 1)), decisions=len(actions))
                batches.append(env.sample(found))
            return Sample.join(batches)

        return play

    with interruptible(stop), suppress(_Stopped):
        chosen = [_choose(command, runs, player(command.model, (), ())) for command in commands]
        actions, side = [c.weighed.action for c in chosen], chosen[0].model.whole_side
        return [
            _measure(command, runs, player(side, actions[:n], actions[n + 1 :]))
            for n, command in enumerate(chosen)
        ]
    return []


def _fresh_seeds(decision: Decision, purpose: int, runs: int, orders: int) -> np.ndarray:
    """For half of the runs, shared by an action and by it without each order; or for none."""
    count = min(runs // 2 // (1 + orders), _ENOUGH)
    return seeds(decision.seed, purpose, 0, count if orders and count >= _FEWEST else 0)


def _choose(command: Command, runs: int, play: Play) -> Command:
    """Swap each order that is clearly beaten, set the pace, and take back what does not matter."""
    model, decision, _ = command
    action, kept = decision.action, changed_places(model, decision.action)
    if not len(fresh := _fresh_seeds(decision, _CHOOSING, runs, len(kept))):
        return command
    whole = play(action, fresh)  # all are compared with this, so small losses cannot add up
    for place in sorted(kept):
        if rival := _next_choice(model, decision, place):
            swapped = with_part(action, place, rival)
            if (other := play(swapped, fresh)).gain(whole).low > _NEGLIGIBLE:
                action, whole = swapped, other
    action, whole = _at_best_pace(model, action, whole, play, fresh)
    for place in sorted(kept := changed_places(model, action)):
        if _is_negligible(whole.gain(play(_only(model, action, kept - {place}), fresh))):
            kept.remove(place)
    return Command(model, replace(decision, action=action), Weighed(_only(model, action, kept), {}))


def _at_best_pace(
    model: Engagement, action: Action, runs: Sample, play: Play, fresh: np.ndarray
) -> tuple[Action, Sample]:
    """An action and its runs, at the fastest pace that is as good as any on half of the seeds.

    A slow action is tried at every pace, and stays slow if that gains. One at full speed is tried
    at the search's paces, and is slowed only for a clear gain.
    """
    first = action[0]._replace(kind="route") if action[0].kind == "carry_on" else action[0]
    slow, searched = first.pace < 1, [PACES[at] for at in SEARCHED_PACES]
    if first._replace(pace=searched[0]) not in model.actions(model.initial_state(Rng(0))):
        return action, runs
    paced = {
        pace: action if pace == first.pace else with_part(action, 0, first._replace(pace=pace))
        for pace in (PACES if slow else (1, *searched))
    }
    means = {pace: play(other, fresh[::2]).value.mean for pace, other in paced.items()}
    best = max(pace for pace, mean in means.items() if mean >= max(means.values()) - _NEGLIGIBLE)
    found, full = (runs if pace == first.pace else play(paced[pace], fresh) for pace in (best, 1))
    if runs.gain(found).mean > _NEGLIGIBLE:
        best, found = first.pace, runs
    gain = found.gain(full)
    least = gain.mean - gain.stderr if slow else gain.low
    return (paced[best], found) if least > _NEGLIGIBLE else (paced[1], full)


def _measure(command: Command, runs: int, play: Play) -> Command:
    model, decision, (taken, _) = command
    action, kept, worth = decision.action, changed_places(model, taken), {}
    if not len(fresh := _fresh_seeds(decision, _MEASURING, runs, len(kept))):
        return command
    ours, parts = play(taken, fresh), model.asked(model.blank)
    for place in sorted(kept):
        worth[place] = alone = Worth(ours.gain(play(taken, fresh, parts[place].members)))
        if alone.firm and (rival := _next_choice(model, decision, place)):
            other = play(_only(model, with_part(action, place, rival), kept), fresh)
            worth[place] = Worth(alone.matters, rival, ours.gain(other))
    return command._replace(weighed=Weighed(taken, worth))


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
        and option.action != given._replace(unit=own.unit, pace=own.pace)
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
        pace = action[0].pace if inherited and given.kind != "route" else given.pace
        handed_down.append(
            given._replace(unit=part.name, pace=pace) if place in kept else Directive(part.name)
        )
    # The route excuses a part from a directive to all, unless it had some other order before.
    return tuple(excused if kept and changed_places(model, excused) <= kept else handed_down)


def changed_places(model: Engagement, action: Sequence[Directive]) -> set[int]:
    """The places in an action of the smallest parts whose orders it changes."""
    start, numbers = model.initial_state(Rng(0)), model.roster.numbers
    changed = model.changed(start, model.ordered(start, action)).tolist()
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
