"""Reads a study's TOML file, and refuses what is wrong with it before any work starts."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from mcts_server import limits
from mcts_server.errors import InputError, LimitError
from mcts_server.files import read_bytes
from mcts_server.validation import check_names, naming

SAMPLE = 10_000  # episodes of a trial behind its quantiles, its openings and its rows in runs.csv

Number = Annotated[float, Field(strict=True)]
Text = Annotated[str, Field(strict=True, min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)


class Range(_Table):
    """`{from = 1, to = 9, steps = 5}`. A Latin hypercube needs no steps, and `log` is optional."""

    start: Number = Field(alias="from")
    to: Number
    steps: int | None = Field(None, ge=2, le=limits.STUDY_POINTS)
    log: bool = False


class StudyFile(_Table):
    """The keys of a study file. `docs/analysis.md` describes each."""

    title: str = ""
    simulator: Text | None = None
    scenario: Text | None = None
    program: Text | None = None
    batch: bool = False
    patience: Number | None = None
    return_range: tuple[Number, Number] | None = None
    hindsight: bool = False
    side: Text | None = None
    adapter: Text | None = None
    weapons: Text | None = None
    terrain: Text | None = None
    orders: Text | list[Text] | None = None
    assume: Text | None = None
    model: Text | None = None
    policies: list[Any] = Field(min_length=1, max_length=limits.STUDY_POLICIES)
    opponent: Text | None = None
    response: Text = "return"
    better: Literal["higher", "lower"] | None = None
    seed: int = Field(1, ge=0, lt=2**64)
    episodes: int = Field(1000, ge=2, le=limits.EPISODES)
    kills: int = Field(100, ge=0, le=SAMPLE)
    precision: Number | None = Field(None, ge=0)
    design: str = "grid"
    points: int | None = Field(None, ge=2, le=limits.STUDY_POINTS)
    tipping: bool = True
    search: dict[str, Any] = {}
    set: dict[str, Any] = {}
    vary: dict[str, Any] = {}
    units: dict[str, Any] = {}

    @field_validator("design")
    @classmethod
    def _a_design(cls, design: str) -> str:
        if design.lower().endswith(".csv"):
            return design
        if (name := re.sub("[-_]", " ", design.lower())) not in ("grid", "latin hypercube"):
            raise ValueError('it must be "grid", "latin hypercube" or the name of a .csv file')
        return name

    @property
    def design_file(self) -> str | None:
        """The name of the user's own design."""
        return self.design if self.design.lower().endswith(".csv") else None

    @field_validator("seed", "episodes", "kills", "points", mode="before")
    @classmethod
    def _a_number(cls, value: Any) -> Any:
        if isinstance(value, bool | str):
            raise ValueError("give a whole number, without quotes")
        return value


T = TypeVar("T", bound=_Table)


def read_study_file(path: Path) -> StudyFile:
    """The content of a study file."""
    data = read_bytes(path, limits.STUDY_BYTES)
    with naming(path):
        return validated(StudyFile, _parse(data))


def _parse(data: bytes) -> dict[str, Any]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        row = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {row} is not UTF-8, as TOML must be: save it as UTF-8") from None
    text = re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a page
    too_deep = LimitError(f"nested more deeply than the limit of {limits.STUDY_NESTING}")
    # tomllib takes time that grows as the square of a key's parts.
    part = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
    if re.search(rf"(?m)(?:^|[\[{{,])(?:{part}){{{limits.STUDY_NESTING}}}", text):
        raise too_deep
    try:
        _check(content := tomllib.loads(text))
    except RecursionError:
        raise too_deep from None
    except InputError:
        raise
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        raise InputError(f"not valid TOML: {error}{_advice(line)}") from None
    return content


def _advice(line: str) -> str:
    hints = {
        "[“”‘’]": "Use straight quotes.",
        r"\\": "Write a path with / or in 'single quotes'.",
        r"= *\d[\d.]*,\d": "Write numbers like 0.5 and 10000, with no comma.",
        r"\b(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
        r"= *\[? *[A-Za-z]": "Put text in quotes.",
    }
    hint = next((hint for pattern, hint in hints.items() if re.search(pattern, line)), "")
    return f": {line[:80]!r}. {hint}".rstrip() if line else ""


def _check(value: Any, key: str = "", depth: int = 0) -> None:
    """Refuse what TOML can hold, but the results cannot."""
    if depth > limits.STUDY_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        for name, inner in value.items():
            _check(inner, f"{key}.{name}" if key else name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            _check(inner, key, depth + 1)
    elif not isinstance(value, str | int | float):
        raise InputError(f"{key} = {value}: put a date or time in quotes")
    elif not isinstance(value, str) and not abs(value) < 1e300:
        raise InputError(f"{key} = {value!r:.20}: a number must be finite")


def validated(kind: type[T], table: dict[str, Any]) -> T:
    """A table as one of the types above."""
    check_names("key", table, [field.alias or name for name, field in kind.model_fields.items()])
    try:
        return kind.model_validate(table)
    except ValidationError as failure:
        error = failure.errors()[0]
    key = str(error["loc"][0])
    if error["type"] == "missing":
        below = any(isinstance(inner, dict) and key in inner for inner in table.values())
        hint = ": move it above the first [table]" if below else ""
        raise InputError(f"the key {key!r} is missing{hint}")
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    raise InputError(f"{key} = {error['input']!r:.60}: {cause}")
