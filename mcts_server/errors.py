"""The errors that a user can cause."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from mcts_server import limits


class Error(Exception):
    """Something that the user can put right. The message names the cause and the next step."""


class InputError(Error, ValueError):
    """A file, option or request is wrong."""


class LimitError(InputError):
    """An input is larger than `mcts_server.limits` allows."""


class SimulatorError(Error):
    """A simulator broke its contract."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    names = sorted(valid)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return InputError(f"unknown {kind} {name!r}.{hint} Known: {listed or 'none'}.")


def is_near_miss(key: str, known: str) -> bool:
    """Whether a letter is wrong, missing, added or out of place; or two, in a long name."""
    allowed = 1 if len(known) < 10 else 2
    if len(known) < 3 or key == known or abs(len(key) - len(known)) > allowed:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, key, known).get_matching_blocks())
    return max(len(key), len(known)) - shared <= allowed


def already_over() -> InputError:
    """The error for a search with nothing to decide."""
    return InputError("the run is already over: there is no legal action to choose")


def global_generator() -> SimulatorError:
    """The error for a simulator whose chance does not come from the seed."""
    return SimulatorError(
        "the simulator draws from the global generator of random or numpy.random where a search "
        "cannot seed it: in a Compiled class, or in a method that is given no rng. Draw from the "
        "rng argument, and keep what is drawn in the state"
    )


def endless() -> SimulatorError:
    """The error for a run that outlasts `limits.STEPS`."""
    return SimulatorError(
        f"a run went on for {limits.STEPS:,} steps. If it need not end, give the simulator a "
        "horizon (the most steps to look ahead) or a discount below 1"
    )


def not_finite(action: object, reward: object) -> SimulatorError:
    """The error for a reward that cannot be averaged."""
    return SimulatorError(f"the reward for action {action!r} is {reward!r}, not a finite number")
