"""Compares, hashes and copies what a turn holds, alike in every process."""

import json
import marshal
import math
import pickle
import re
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from numbers import Integral
from typing import Any

from mcts_server.errors import SimulatorError
from mcts_server.lending.contract import Turn

_CACHED_HASHES = 10_000
_CACHED_BYTES = 1_000  # of one value
_JSON = "use only numbers, text, lists, dicts, booleans, None and numpy arrays"
_hashes: dict[bytes, int] = {}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, range) else value.tolist()


_encode = json.JSONEncoder(sort_keys=True, default=_listed).encode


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


def numbers_in(observation: Any) -> list[float]:
    """The finite numbers in a value, in the order of its JSON."""
    found: list[str] = []
    json.loads(to_json(observation), parse_int=found.append, parse_float=found.append)
    return list(map(float, found))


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


def require_valid(turn: Turn) -> None:
    """Refuse a turn whose fields are of the wrong kinds. It is too slow for every step."""
    for value in turn:
        to_json(value)
    _require_distinct(turn.actions)
    if not (isinstance(turn.player, Integral) and turn.player >= 0):
        raise SimulatorError(f"player {turn.player!r} is to move, but players are 0, 1, 2...")
    numbers(() if turn.priors is None else turn.priors, "priors")
    numbers(() if turn.time is None else [turn.time], "time")


def _require_distinct(actions: Sequence[Any]) -> None:
    """Python takes true for 1 and false for 0, so it would step one in place of the other."""
    if not re.search("true|false", to_json(actions)):
        return
    first: dict[str, str] = {}
    for text in map(to_json, actions):
        twin = first.setdefault(text.replace("true", "1").replace("false", "0"), text)
        if twin != text and json.loads(twin) == json.loads(text):
            raise SimulatorError(f"the actions {twin} and {text} count as equal: rename one")


def numbers(values: Any, name: str) -> list[float]:
    """Some of a turn's numbers, as floats."""
    try:
        return [float(value) for value in values]
    except (TypeError, ValueError):
        raise SimulatorError(f"a turn's {name} must be numbers, not {values!r}") from None


def measures_of(turn: Turn) -> dict[str, float] | None:
    """A turn's measures, in the order of their names, which is the same by any transport."""
    if turn.measures is None:
        return None
    if not isinstance(turn.measures, Mapping):
        raise SimulatorError(f"a turn's measures are a dict of numbers, not {turn.measures!r}")
    values = numbers(turn.measures.values(), "measures")
    return dict(sorted(zip(map(str, turn.measures), values, strict=True)))


def frozen(turn: Turn) -> Turn:
    """A copy that the simulator's later steps cannot change."""
    if not (isinstance(turn.actions, Sequence) or getattr(turn.actions, "ndim", 0)):
        raise SimulatorError(f"a turn's actions are a list, empty at the end: {turn.actions!r}")
    try:
        return Turn(*pickle.loads(pickle.dumps(tuple(turn))))
    except (AttributeError, TypeError, pickle.PicklingError):
        raise SimulatorError(f"{turn!r} is not JSON: {_JSON}") from None


def first_difference(turn: Turn, earlier: Turn) -> str | None:
    """The first field in which two turns differ, in words."""
    for name, now, before in zip(Turn._fields, turn, earlier, strict=True):
        if not same(now, before):
            return f"{name} was {before!r} and is now {now!r}"
    return None


def count_players(reward: Any) -> int:
    """How many players a reward is for."""
    return len(reward) if _is_several(reward) else 1


def _is_several(reward: Any) -> bool:
    return isinstance(reward, list | tuple) or getattr(reward, "ndim", 0) > 0


def per_player(reward: Any, players: int, name: str = "reward") -> list[float]:
    """A reward or a value as one finite number for each player. A plain 0 is 0 for all."""
    if players == 1 and type(reward) in (float, int) and reward - reward == 0:
        return [float(reward)]
    try:
        if _is_several(reward):
            each = [float(number) for number in reward]
        else:
            each = [float(reward)] if reward != 0 else [0.0] * players
    except (TypeError, ValueError):
        each = [math.nan]
    if not math.isfinite(sum(each)):
        raise SimulatorError(f"a turn's {name} is {reward!r}, not a finite number")
    if len(each) != players:
        raise SimulatorError(
            f"a turn's {name} is {reward!r}, but there must be one for each player, and there "
            f"seem to be {players}. The attribute `players` can say how many there are"
        )
    return each


def added(reward: Any, other: Any) -> Any:
    """The sum of two rewards, each a number or one for each player."""
    players = max(count_players(reward), count_players(other))
    pairs = zip(per_player(reward, players), per_player(other, players), strict=True)
    totals = [one + two for one, two in pairs]
    return totals if players > 1 else totals[0]
