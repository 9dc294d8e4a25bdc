"""Checks each trajectory. Compiled code checks no bounds, and a lender may be anyone's program.

A fault names its field as the wire protocol does.
"""

import math
from collections.abc import Sequence

from mcts_server import limits
from mcts_server.errors import SimulatorError
from mcts_server.lending.protocol import ENTRY, GIVEN, SEEDS, Job, Opening, Trajectory, Visit

_MODES = "MODE_RESEED", "MODE_MATCH", "MODE_SAME"


def described(job: Job) -> str:
    """A job, by the fields that tell it from others."""
    plan = ", ".join(map(str, job.plan[: 3 * ENTRY])) + ", ..." * (len(job.plan) > 3 * ENTRY)
    scripted = str(job.scripted).lower()
    return (
        f"{{mode: {_MODES[job.mode]}, seed: {job.seed}, plan: [{plan}], dice: {job.rollout_seed}, "
        f"scripted: {scripted}, tries: {job.tries}, horizon: {job.horizon}}}"
    )


def misfit(number: int, job: Job, fault: object) -> SimulatorError:
    """The error for the trajectory at this place in a batch."""
    return SimulatorError(
        f"trajectory {number} does not fit its job: {fault}. The job was {described(job)}"
    )


def fault_in(trajectory: Trajectory, job: Job, opening: Opening) -> str | None:
    """The first thing that is wrong with a trajectory, if any."""
    visits, tail, actions = trajectory.visits, trajectory.tail, trajectory.actions
    least, most = 1 + bool(job.plan), len(job.plan) // ENTRY + 1
    if not least <= len(visits) <= most:
        return f"`turns` holds {len(visits)} turns, but the plan leads to from {least} to {most}"
    if visits[0].width != (width := len(opening.present.actions)):
        return f"`turns` gives the present {visits[0].width} actions, but it has {width}"
    for at, visit in enumerate(visits):
        if fault := _fault_at(visit, at == len(visits) - 1, opening):
            return f"at turn {at}, {fault}"
    if actions is not None and visits[-1].width not in (0, len(actions)):
        return f"`actions` lists {len(actions)}, but the last of `turns` has {visits[-1].width}"
    if len(tail) != opening.players or not math.isfinite(sum(tail)):
        return f"`tail` is {list(tail)}, not a finite number for each of {opening.players} players"
    if len(trajectory.numbers) not in (0, len(visits)):
        return f"`numbers` has {len(trajectory.numbers)} lists, for {len(visits)} turns"
    if opening.samples and len(trajectory.unlisted) != sum(v.taken >= GIVEN for v in visits):
        return "`unlisted` does not have one action for each index of 2^20 or more"
    return None


def _fault_at(visit: Visit, last: bool, opening: Opening) -> str | None:
    _, _, width, default, taken, player, _, rewards, priors = visit
    if not 0 <= width <= limits.ACTIONS:
        return f"`turns` gives {width} actions, not from 0 to {limits.ACTIONS:,}"
    if not -1 <= default < width:
        return f"`turns` gives the scripted choice the index {default}, among {width} actions"
    if last and taken != -1:
        return f"`turns` ends with the action {taken}, not with -1"
    if not (last or 0 <= taken < width or (opening.samples and GIVEN <= taken < SEEDS)):
        return f"`turns` gives the action taken the index {taken}, among {width} actions"
    if len(rewards) != opening.players or not math.isfinite(sum(rewards)):
        return f"`rewards` has {list(rewards)}, not a finite number for each player"
    if (player or priors) and (fault := fault_in_mover(player, width, priors, opening)):
        return f"in `movers`, {fault}"
    return None


def fault_in_mover(
    player: int, width: int, priors: Sequence[float], opening: Opening
) -> str | None:
    """What is wrong with a turn's player or priors, if anything."""
    if player not in range(opening.players):
        return (
            f"player {player!r} is to move, but there seem to be {opening.players}, "
            "counted from 0. The attribute `players` can say how many there are"
        )
    if len(priors) not in (0, width):
        return f"a turn has {width} actions, but {len(priors)} priors"
    if not math.isfinite(sum(priors)):
        return f"a turn's priors must be finite, not {priors!r}"
    return None
