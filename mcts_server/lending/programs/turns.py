"""Reads the turns that a program writes."""

from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from mcts_server.errors import SimulatorError, unknown
from mcts_server.lending.contract import Turn
from mcts_server.lending.values import default_index


class _Turn(BaseModel):
    """The fields of `Turn`, as JSON."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    actions: list[Any]
    reward: float | list[float] = 0.0
    observation: Any = None
    default: Any = None
    value: float | list[float] | None = None
    priors: list[float] | None = None
    pending: bool = False
    player: NonNegativeInt = 0
    measures: dict[str, float] | None = None
    time: float | None = None


def read_turn(line: bytes) -> Turn:
    """The turn on a line."""
    try:
        turn = Turn(**vars(_Turn.model_validate_json(line.removeprefix(b"\xef\xbb\xbf"))))
    except ValidationError as failure:
        text = line[:200].decode(errors="replace").strip()
        raise SimulatorError(
            f"the program wrote {text!r}, which is not a turn: {_cause(failure.errors()[0])}"
        ) from None
    if turn.actions:
        default_index(turn)  # which refuses one that is not among the actions
    return turn


def _cause(error: Any) -> str:
    if error["type"] == "json_invalid" and error["input"].lstrip().startswith(b"{"):
        return f"{error['msg']}. A turn is one line, and JSON has no nan, inf or number like .5"
    if not error["loc"]:
        return "that is one JSON object on one line. Write anything else to stderr"
    if error["type"] == "extra_forbidden":
        return str(unknown("field", error["loc"][0], Turn._fields))
    return f"{error['loc'][0]}: {error['msg']}"
