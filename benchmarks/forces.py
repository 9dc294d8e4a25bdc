"""How much of other people's files is read as a real force.

    python -m benchmarks.forces --files FOLDER --symbols FOLDER

`--files` holds C2SIM and MSDL files. `--symbols` is `tsv-tables` of the npm package mil-std-2525.
"""

import argparse
import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from mcts_server import Document, Error
from mcts_server.scenario import read_scenario
from mcts_server.scenario.weapons import notional_weapons

VERSIONS = {
    "MSDL": rb"<(\w+:)?MilitaryScenario",
    "C2SIM draft 9": rb"<(\w+:)?ObjectInitialization[ >]|SideHostilityCode",
    "C2SIM 2024 and later": rb"APP6C-SIDC",
    "C2SIM 1.0": rb"InitializationBody",
}
SYMBOL_SETS = {
    "Air": "01",
    "Land unit": "10",
    "Land civilian": "11",
    "Land equipment": "15",
    "Land installation": "20",
    "Sea surface": "30",
    "Sea subsurface": "35",
    "Activities": "40",
}
FIGHTING = re.compile(
    r"infantry|(?<![a-z])armou?r|tank(?!er)|artillery|howitzer|mortar|(rocket|missile) launcher"
    r"|\bgun\b|rifle|cavalry"
)
NOT_FIGHTING = re.compile(
    r"survey|meteorological|landing ship|mine|armory|explosion|chemical|intelligence"
)
CIVIL = re.compile(r"civil|medic|medevac|ambulance|hospital|dental|veterinary|merchant|fishing")


def files(folder: Path) -> None:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(folder.rglob("*.xml")):
        data = path.read_bytes()
        version = next((name for name, mark in VERSIONS.items() if re.search(mark, data)), None)
        if version is None:
            continue
        found = Counter(files=1)
        try:
            entities = read_scenario(Document(path.name, data)).entities
        except Error as error:
            print(error)
        else:
            found.update(read=1, entities=len(entities))
            found.update(armed=sum(bool(entity.weapons) for entity in entities))
            found.update(untyped=sum(entity.type == "unarmed" for entity in entities))
        counts[version] += found
        counts["all"] += found
    for version, found in sorted(counts.items()):
        armed, untyped = (found[name] / max(found["entities"], 1) for name in ("armed", "untyped"))
        print(
            f"{version:22}{found['read']:3} of {found['files']:2} files,{found['entities']:6,} "
            f"entities, {armed:4.0%} armed, {untyped:4.0%} of no type"
        )


def table(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [[cell.strip() for cell in row] for row in rows]


def codes(folder: Path) -> Iterator[tuple[str, str]]:
    """Each symbol code, with its name after those of the symbols above it."""
    for path in sorted(folder.glob("2525c/*.tsv")):
        names = {}
        for row in table(path)[1:] if "tactical" not in path.name else ():
            code = (row[1] + "F" + row[3] + "P" + row[5]).rstrip("-")
            names[code] = row[6]
            yield code, " / ".join(names.get(code[:n], "") for n in range(5, len(code) + 1))
    for name, symbol_set in SYMBOL_SETS.items():
        names = {}
        for row in table(folder / "2525d" / f"{name}.tsv"):
            if code := next((cell for cell in row if re.fullmatch(r"\d{6}", cell)), None):
                names[code] = [cell for cell in row[: row.index(code)] if cell][-1]
                above = (names.get(code[:n].ljust(6, "0"), "") for n in (2, 4, 6))
                yield f"1003{symbol_set}0000{code}0000", " / ".join([name, *above])


def symbols(folder: Path) -> None:
    counts: Counter[str] = Counter()
    for code, name in codes(folder):
        armed, words = bool(notional_weapons().find(symbol=code).weapons), name.lower()
        counts["codes"] += 1
        if CIVIL.search(words):
            kind, wrong = "civil or medical", armed
        elif FIGHTING.search(words) and not NOT_FIGHTING.search(words) and code[0] in "S1":
            kind, wrong = "fighting", not armed
        else:
            continue
        counts[kind] += 1
        counts[f"{kind}, wrong"] += wrong
        if wrong:
            print("armed:" if armed else "unarmed:", code, name)
    print(dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--symbols", type=Path)
    arguments = parser.parse_args()
    if arguments.files:
        files(arguments.files)
    if arguments.symbols:
        symbols(arguments.symbols)
