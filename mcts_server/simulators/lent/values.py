"""Compares, hashes and copies what a turn holds, alike in every process."""

import json
import marshal
import math
import pickle
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from mcts_server.errors import SimulatorError
from mcts_server.simulators.lent.contract import Turn

_CACHED_HASHES = 10_000
_CACHED_BYTES = 1_000  # of one value
_JSON = "use only numbers, text, lists, dicts, booleans, None and numpy arrays"
_hashes: dict[bytes, int] = {}
_encode = json.JSONEncoder(sort_keys=True, default=lambda array: array.tolist()).encode


def to_json(value: Any) -> str:
    """JSON text that is the same for equal values."""
    try:
        return _encode(value)
    except (AttributeError, TypeError, ValueError):
        raise SimulatorError(f"a turn holds {value!r}, which is not JSON: {_JSON}") from None


def stable_hash(value: Any) -> int:
    """A signed 64-bit hash, never 0. Unlike `hash`, it is the same in every process."""
    try:
        key = marshal.dumps(value, 2)  # many times quicker than JSON
    except ValueError:
        key = to_json(value).encode()
    if (found := _hashes.get(key)) is None:
        digest = blake2b(to_json(value).encode(), digest_size=8).digest()
        found = int.from_bytes(digest, "little", signed=True) or 1
        if len(_hashes) > _CACHED_HASHES:
            _hashes.clear()
        if len(key) < _CACHED_BYTES:
            _hashes[key] = found
    return found


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal. Either may have been through JSON, which has no tuples."""
    try:
        if one == other:
            return True
    except ValueError:  # arrays are compared element by element
        pass
    return to_json(one) == to_json(other)


def index_of(action: Any, actions: Sequence[Any]) -> int:
    """The place of an action, or -1."""
    try:
        return actions.index(action)
    except (AttributeError, ValueError):
        texts, text = [to_json(other) for other in actions], to_json(action)
        return texts.index(text) if text in texts else -1


def default_index(turn: Turn) -> int:
    """The place of the scripted choice, or -1 if there is none."""
    if turn.default is None:
        return -1
    if (index := index_of(turn.default, turn.actions)) < 0:
        raise SimulatorError(
            f"the default {turn.default!r} is not among the actions {turn.actions!r}"
        )
    return index


def frozen(turn: Turn) -> Turn:
    """A copy that the simulator's later steps cannot change."""
    try:
        return Turn(*pickle.loads(pickle.dumps(tuple(turn))))
    except (AttributeError, TypeError, pickle.PicklingError):
        raise SimulatorError(f"{turn!r} is not JSON: {_JSON}") from None


def difference(turn: Turn, earlier: Turn) -> str | None:
    """The first field in which two turns differ, in words."""
    for name, now, before in zip(Turn._fields, turn, earlier, strict=True):
        if not same(now, before):
            return f"{name} was {before!r} and is now {now!r}"
    return None


def count_players(reward: Any) -> int:
    """How many players a reward is for."""
    return len(reward) if isinstance(reward, list | tuple) or getattr(reward, "ndim", 0) else 1


def per_player(reward: Any, players: int, name: str = "reward") -> list[float]:
    """A reward or a value as one finite number for each player. A plain 0 is 0 for all."""
    try:
        if isinstance(reward, Mapping | str):
            raise TypeError
        if type(reward) is not float and (
            isinstance(reward, list | tuple) or getattr(reward, "ndim", 0)
        ):
            numbers = [float(number) for number in reward]
        else:
            numbers = [float(reward)] if reward != 0 else [0.0] * players
    except (TypeError, ValueError):
        numbers = [math.nan]
    if not math.isfinite(sum(numbers)):
        raise SimulatorError(f"a turn's {name} is {reward!r}, not a finite number")
    if len(numbers) != players:
        raise SimulatorError(
            f"a turn's {name} is {reward!r}, but there must be one for each player, and there "
            f"seem to be {players}. The attribute `players` can say how many there are"
        )
    return numbers


def added(reward: Any, other: Any) -> Any:
    """The sum of two rewards, each a number or one for each player."""
    players = max(count_players(reward), count_players(other))
    pairs = zip(per_player(reward, players), per_player(other, players), strict=True)
    totals = [one + two for one, two in pairs]
    return totals if players > 1 else totals[0]
