"""From tables to a `Problem`, with an error that names the cell for whatever is wrong."""

import math
import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import dropwhile
from typing import Any

import numpy as np

from mcts_plugins.sorties.problem import Problem
from mcts_plugins.sorties.tables import (
    InputRow,
    InputTable,
    is_number,
    key_of,
    read_tables,
    text_of,
)
from mcts_server import Document, InputError, LimitError, limits, unknown

_MISSION_COLUMNS = ("id", "start", "duration", "x", "y", "value_rate")
_PLATFORM_COLUMNS = ("id", "endurance", "speed", "reset")
_SITE_COLUMNS = ("id", "kind", "x", "y")
_SITE_LIMITS = ("open", "close", "stations", "turnaround")
_CORNERS = ("platform", "platforms", "platformid", "id")  # of the table of performance
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_ONE_BASE = InputTable(
    "sites", [InputRow(1, list(_SITE_COLUMNS)), InputRow(2, ["base", "base", 0, 0])]
)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class _Ids:
    """Ids in row order. One is found by its spelling or, failing that, in any letter case."""

    def __init__(self, kind: str, ids: Sequence[str]) -> None:
        self.kind, self.ids = kind, tuple(ids)
        self._exact = {name: number for number, name in enumerate(ids)}
        self._folded: dict[str, list[int]] = {}
        for number, name in enumerate(ids):
            self._folded.setdefault(_folded(name), []).append(number)

    def get(self, cell: Any) -> int | None:
        name = text_of(cell)
        alike = self._folded.get(_folded(name), [])
        return self._exact.get(name, alike[0] if len(alike) == 1 else None)

    def find(self, table: InputTable, row: InputRow, at: int, column: str) -> int:
        if (number := self.get(row[at])) is None:
            raise table.error(row, column, str(unknown(self.kind, text_of(row[at])[:40], self.ids)))
        return number


def _below_title(rows: list[InputRow]) -> list[InputRow]:
    """The rows from the first that is more than one cell of text, if there is such a row."""
    return list(dropwhile(lambda row: len(row.cells) == 1 and not is_number(row[0]), rows)) or rows


class _Columns:
    """The rows below a table's header, read column by column."""

    def __init__(
        self,
        table: InputTable,
        most: int,
        required: Sequence[str],
        optional: Sequence[str] = (),
        bare: Sequence[str] = (),  # the columns of the report's sheets, which have no header
    ) -> None:
        self.table = table
        names = {key_of(name): name for name in (*required, *optional)}
        if not table.rows:
            raise InputError(f"{table.name} is empty")
        header = max(table.rows[:50], key=lambda row: len(names.keys() & map(key_of, row.cells)))
        found = [(names[key_of(c)], at) for at, c in enumerate(header.cells) if key_of(c) in names]
        self.at = dict(found)
        body = _below_title(table.rows)
        if bare and not found and all(map(is_number, body[0].cells)):
            self.at, self.rows = {name: at for at, name in enumerate(bare)}, body
            width = len(bare)
        else:
            self.rows = [row for row in table.rows if row.number > header.number]
            width = len(header.cells)
            for name in required:
                if name not in self.at:
                    cause = f"the column is missing. The header needs {', '.join(required)}"
                    raise table.error(header, name, cause)
            for name, at in found:
                if self.at[name] != at:
                    raise table.error(header, name, "two columns have this name")
            self._refuse_misspelling(header, [name for name in optional if name not in self.at])
        if len(self.rows) > most:
            raise LimitError(f"{table.name}: more than the limit of {most:,} rows")
        if not self.rows:
            raise InputError(f"{table.name} has no rows below its header")
        for row in self.rows:
            if len(row.cells) > width:
                cause = f"the table has only {width} columns. Is a decimal comma splitting a cell?"
                raise table.error(row, str(len(row.cells)), cause)
        numeric = [at for name, at in self.at.items() if name not in ("id", "kind", "home")]
        table.learn_marks(row[at] for row in self.rows for at in numeric)

    def _refuse_misspelling(self, header: InputRow, absent: list[str]) -> None:
        """Other columns are ignored, but one that was meant to set a limit must not be."""
        for at, cell in enumerate(header.cells):
            key = key_of(cell)
            meant = get_close_matches(key, absent, 1, 0.75) or [
                n for n in absent if key_of(n) in key
            ]
            if meant and at not in self.at.values():
                cause = f"did you mean {meant[0]!r}? If not, give the column a name unlike it"
                raise self.table.error(header, str(cell)[:40], cause)

    def texts(self, name: str) -> list[str]:
        return [text_of(row[self.at[name]]) if name in self.at else "" for row in self.rows]

    def ids(self, repeats: bool = False) -> list[str]:
        if "id" not in self.at:
            return [str(number + 1) for number in range(len(self.rows))]
        ids = self.texts("id")
        seen: dict[str, int] = {}
        for row, name in zip(self.rows, ids, strict=True):
            if not name:
                raise self.table.error(row, "id", "the cell is empty")
            if len(name) > limits.SCHEDULE_ID or _CONTROL.search(name):
                cause = f"an id is one line of at most {limits.SCHEDULE_ID} printable characters"
                raise self.table.error(row, "id", cause)
            if name in seen and not repeats:
                raise self.table.error(row, "id", f"{name!r} is also the id in row {seen[name]}")
            seen[name] = row.number
        return ids

    def numbers(self, name: str, empty: float | None = None) -> np.ndarray:
        return np.array(
            [
                empty
                if empty is not None and not text
                else self.table.number(row, self.at[name], name)
                for row, text in zip(self.rows, self.texts(name), strict=True)
            ]
        )

    def amounts(self, name: str, empty: float | None = None) -> np.ndarray:
        values = self.numbers(name, empty)
        self.refuse(name, values < 0, "it must not be negative")
        return values

    def refuse(self, name: str, wrong: np.ndarray, cause: str) -> None:
        """Raise an error for the first row that is `wrong`."""
        for index in np.flatnonzero(wrong):
            found = self.texts(name)[index][:40] or "nothing"
            raise self.table.error(self.rows[index], name, f"found {found}, but {cause}")


def read_problem(documents: Sequence[Document]) -> Problem:
    """The problem in some CSV files, or in one workbook."""
    tables = read_tables(documents)
    missions = _Columns(
        tables["missions"], limits.MISSIONS, _MISSION_COLUMNS, ["min_time"], _MISSION_COLUMNS
    )
    platforms = _Columns(
        tables["platforms"], limits.PLATFORMS, _PLATFORM_COLUMNS, ["home"], _PLATFORM_COLUMNS[1:]
    )
    sites = _Columns(tables.get("sites", _ONE_BASE), limits.SITES, _SITE_COLUMNS, _SITE_LIMITS)
    mission_ids, platform_ids = _Ids("mission", missions.ids()), _Ids("platform", platforms.ids())
    site_ids = _Ids("site", list(dict.fromkeys(sites.ids(repeats=True))))
    site = np.array([site_ids.get(name) for name in sites.texts("id")])
    is_base, stations, turnaround = _site_facts(sites, site)
    opens, closes = _hours(sites, site)
    start, endurance, speed = (
        missions.numbers("start"),
        *map(platforms.numbers, ("endurance", "speed")),
    )
    for name, values in (("endurance", endurance), ("speed", speed)):
        platforms.refuse(name, values < 1 / limits.SCHEDULE_NUMBER, "it must be above 0")
    return Problem(
        missions=mission_ids.ids,
        rate=missions.amounts("value_rate"),
        min_time=missions.amounts("min_time", 0.0),
        platforms=platform_ids.ids,
        endurance=endurance,
        speed=speed,
        reset=platforms.amounts("reset"),
        home=_homes(platforms, site_ids, is_base),
        effectiveness=_effectiveness(tables["performance"], platform_ids, mission_ids),
        sites=site_ids.ids,
        is_base=is_base,
        stations=stations,
        turnaround=turnaround,
        site=np.concatenate([np.full(len(start), -1), site]),
        x=np.concatenate([missions.numbers("x"), sites.numbers("x")]),
        y=np.concatenate([missions.numbers("y"), sites.numbers("y")]),
        open=np.concatenate([start, opens]),
        close=np.concatenate([start + missions.amounts("duration"), closes]),
        has_sites="sites" in tables,
    )


def _site_facts(sites: _Columns, site: np.ndarray) -> list[np.ndarray]:
    """Whether each site is a base, its stations and its turnaround."""
    kind = np.array([key_of(text) for text in sites.texts("kind")])
    sites.refuse("kind", ~np.isin(kind, ["base", "farp"]), "a site is a base or a farp")
    is_base = kind == "base"
    if not is_base.any():
        raise sites.table.error(sites.rows[0], "kind", "at least one site must be a base")
    stations, turnaround = sites.amounts("stations", math.inf), sites.amounts("turnaround", 0.0)
    sites.refuse("stations", stations != np.floor(stations), "it must be a whole number")
    first = np.unique(site, return_index=True)[1]
    facts = {"kind": is_base, "stations": stations, "turnaround": turnaround}
    for name, values in facts.items():
        cause = "an earlier row of this site differs. Only x, y, open and close may change"
        sites.refuse(name, values != values[first][site], cause)
    return [values[first] for values in facts.values()]


def _hours(sites: _Columns, site: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    opens, closes = sites.numbers("open", -math.inf), sites.numbers("close", math.inf)
    sites.refuse("close", closes < opens, "a site cannot close before it opens")
    overlap = (site[:, None] == site) & (opens[:, None] < closes) & (opens < closes[:, None])
    cause = "the site is then still at its position in an earlier row"
    sites.refuse("open", np.tril(overlap, -1).any(axis=1), cause)
    return opens, closes


def _homes(platforms: _Columns, sites: _Ids, is_base: np.ndarray) -> np.ndarray:
    home = np.array(
        [
            sites.find(platforms.table, row, platforms.at["home"], "home")
            if name
            else is_base.argmax()
            for row, name in zip(platforms.rows, platforms.texts("home"), strict=True)
        ]
    )
    platforms.refuse("home", ~is_base[home], "that is a farp, not a base")
    return home


def _effectiveness(table: InputTable, platforms: _Ids, missions: _Ids) -> np.ndarray:
    rows, columns = _performance_layout(table, platforms, missions)
    padded = (row.cells + [""] * (max(columns) + 1 - len(row.cells)) for row in rows)
    lines = [[cells[at] for at in columns] for cells in padded]
    distinct = set().union(*lines)  # a large table repeats few values
    table.learn_marks(distinct)
    known: dict[Any, float] = {}
    for row, line in zip(rows, lines, strict=True):
        for at, name, cell in zip(columns, missions.ids, line, strict=True):
            if cell not in known:
                known[cell] = table.number(row, at, name)
                if known[cell] < 0:
                    raise table.error(row, name, f"found {cell}, but it must not be negative")
        if len(known) == len(distinct):
            break
    return np.array([[known[cell] for cell in line] for line in lines])


def _performance_layout(
    table: InputTable, platforms: _Ids, missions: _Ids
) -> tuple[list[InputRow], list[int]]:
    """The row of each platform and the column of each mission."""
    every_mission = list(range(len(missions.ids)))
    for header in table.rows[:50]:
        corners = [at for at, cell in enumerate(header.cells) if key_of(cell) in _CORNERS]
        if header[0] == "" and [missions.get(c) for c in header.cells[1:]] == every_mission:
            corners = [0]
        if corners and sum(cell != "" for cell in header.cells) > (header[corners[0]] != ""):
            break
    else:
        return _bare_layout(table, len(platforms.ids), len(missions.ids))
    names, body = corners[0], [row for row in table.rows if row.number > header.number]
    columns: dict[int, int] = {}
    for at, cell in enumerate(header.cells):
        if at == names or cell == "":
            continue
        # A column of remarks is let be. One of numbers must be a mission's.
        if missions.get(cell) is not None or any(is_number(row[at]) for row in body[:50]):
            mission = missions.find(table, header, at, str(at + 1))
            if columns.setdefault(mission, at) != at:
                raise table.error(header, str(at + 1), f"mission {cell} has a column already")
    rows: dict[int, InputRow] = {}
    for row in body:
        if rows.setdefault(platforms.find(table, row, names, "platform"), row) is not row:
            raise table.error(row, "platform", f"platform {row[names]} has a row already")
        if len(row.cells) > len(header.cells):
            raise table.error(row, str(len(row.cells)), "the header names no mission here")
    for number, name in enumerate(missions.ids):
        if number not in columns:
            raise table.error(header, name, f"the column for mission {name!r} is missing")
    for number, name in enumerate(platforms.ids):
        if number not in rows:
            raise table.error(
                table.rows[-1], "platform", f"the table ends with no row for {name!r}"
            )
    return [rows[number] for number in sorted(rows)], [columns[n] for n in sorted(columns)]


def _bare_layout(table: InputTable, height: int, width: int) -> tuple[list[InputRow], list[int]]:
    shape = (
        f"with no header that starts with 'platform', the table must be {height} rows (platforms) "
        f"of {width} numbers (missions)"
    )
    rows = _below_title(table.rows)
    for row in rows:
        if len(row.cells) != width:
            raise table.error(row, str(min(len(row.cells), width) + 1), shape)
    if len(rows) != height:
        last = rows[: height + 1][-1] if rows else InputRow(1, [])
        raise table.error(last, "1", f"{shape}, but it has {len(rows)} rows")
    return rows, list(range(width))
