import contextlib
import io
import re
import zipfile
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from mcts_plugins.sorties.reading import read_problem
from mcts_server import Document, InputError, limits

CLEAN = {
    "missions": "id,start,duration,x,y,value_rate\nm1,0,1.5,-2,1250,0.25\nm2,1,4,3.125,0,60\n",
    "platforms": "id,endurance,speed,reset,home\np1,4,250.5,8,east\np2,2,100,0,\n",
    "performance": "platform,m1,m2\np1,1,0.5\np2,0,0.75\n",
    "sites": (
        "id,kind,x,y,open,close,stations,turnaround\n"
        "pump,farp,4,7,8,32,,0.5\nwest,base,0,0,,20,3,\nwest,base,1,1,22,,3,\neast,base,9,0,,,,\n"
    ),
}


def files(texts):
    return [Document(f"{name}.csv", text.encode()) for name, text in texts.items()]


def workbook(sheets):
    book, file = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return [Document("plan.xlsx", file.getvalue())]


def cells(text):
    def typed(cell):
        with contextlib.suppress(ValueError):
            return float(cell)
        return cell or None

    return [list(map(typed, line.split(","))) for line in text.splitlines()]


def content(documents):
    problem = read_problem(documents)
    return {f.name: np.asarray(getattr(problem, f.name)).tolist() for f in fields(problem)}


def test_every_column_is_read():
    inf = np.inf
    assert content(files(CLEAN)) == {
        "missions": ["m1", "m2"],
        "rate": [0.25, 60],
        "min_time": [0, 0],
        "platforms": ["p1", "p2"],
        "endurance": [4, 2],
        "speed": [250.5, 100],
        "reset": [8, 0],
        "home": [2, 1],
        "effectiveness": [[1, 0.5], [0, 0.75]],
        "sites": ["pump", "west", "east"],
        "is_base": [False, True, True],
        "stations": [inf, 3, inf],
        "turnaround": [0.5, 0, 0],
        "site": [-1, -1, 0, 1, 1, 2],
        "x": [-2, 3.125, 4, 0, 1, 9],
        "y": [1250, 0, 7, 0, 1, 0],
        "open": [0, 1, 8, -inf, 22, -inf],
        "close": [1.5, 5, 32, 20, inf, inf],
        "has_sites": True,
    }


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


HABITS = {
    "letter case": header(str.upper),
    "spaces in names": header(lambda line: line.replace("_", " ")),
    "units in names": header(lambda line: line.replace("duration", "Duration (h)")),
    "remarks": lambda text: text.replace("\n", ",see log\n"),
    "spaces": lambda text: text.replace(",", " , "),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "a title": lambda text: "Platform plan, spring\nplatform\n\n" + text,
    "percentages": lambda text: text.replace("0.75", "75%"),
    "minus signs": lambda text: text.replace("-", "−"),
    "thousands": lambda text: text.replace("1250", "1\u202f250"),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text if ";" in text else text.replace(",", "\t"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@given(st.sets(st.sampled_from(list(HABITS))))
def test_files_as_people_save_them(chosen):
    texts = CLEAN
    for habit in filter(chosen.__contains__, HABITS):
        texts = {name: HABITS[habit](text) for name, text in texts.items()}
    assert content(files(texts)) == content(files(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_spreadsheets_save(encoding):
    texts = {name: text.replace("p1", "Mücke") for name, text in CLEAN.items()}
    saved = [Document(f"{name}.csv", text.encode(encoding)) for name, text in texts.items()]
    assert content(saved) == content(files(CLEAN)) | {"platforms": ["Mücke", "p2"]}


def test_rows_and_columns_of_performance_may_be_in_any_order():
    for table in ("m2,platform,m1\n0.75,p2,0\n0.5,p1,1\n", ",M1,M2\nP2,0,0.75\nP1,1,0.5\n"):
        assert content(files(CLEAN | {"performance": table})) == content(files(CLEAN))


def test_a_workbook_equals_its_csv_files():
    sheets = {name.title(): [["Plan"], [], *cells(text)] for name, text in CLEAN.items()}
    assert content(workbook(sheets)) == content(files(CLEAN))


def test_the_reports_own_workbooks(example):
    missions, performance, platforms = (
        cells(document.data.decode())[1:] for document in example("nine-by-sixteen")
    )
    sheets = {
        "MD": missions,
        "platform": [row[1:] for row in platforms],
        "perform": [row[1:] for row in performance],
    }
    assert content(workbook(sheets)) == content(example("nine-by-sixteen"))
    titled = {name: [["Case 4"], [], *rows] for name, rows in sheets.items()}
    assert content(workbook(titled)) == content(example("nine-by-sixteen"))
    sheets["perform"][2].pop()
    with pytest.raises(InputError, match=r"plan.xlsx, sheet perform, row 3, column 16: .* of 16 n"):
        read_problem(workbook(sheets))


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("missions", "duration", "length", "row 1, column duration: the column is missing"),
        ("missions", "value_rate", "value_rate,x", "row 1, column x: two columns"),
        ("missions", "1.5", "-1.5", "row 2, column duration: found -1.5, but it must not be neg"),
        ("missions", "1.5", "1,5", "row 2, column 7: the table has only 6 columns"),
        ("missions", "1.5", "", "row 2, column duration: a number is needed, but the cell is em"),
        ("missions", "1.5", "nan", "row 2, column duration: a number is needed"),
        ("missions", "1.5", "1e999", "row 2, column duration: inf is beyond"),
        ("missions", "m2", "m1", "row 3, column id: 'm1' is also the id in row 2"),
        ("missions", "m2", "m\x1b[2J", "row 3, column id: an id is one line"),
        ("platforms", "100", "0", "row 3, column speed: found 0, but it must be above 0"),
        ("platforms", "east", "eastt", "row 2, column home: unknown site 'eastt'. Did you mean 'e"),
        ("platforms", "east", "pump", "row 2, column home: found pump, but that is a farp"),
        ("platforms", "home", "home base", "row 1, column home base: did you mean 'home'"),
        ("performance", "p2", "p3", "row 3, column platform: unknown platform 'p3'"),
        ("performance", "p2", "p1", "row 3, column platform: platform p1 has a row already"),
        ("performance", "m2", "m3", "row 1, column 3: unknown mission 'm3'"),
        ("performance", ",0.75", "", "row 3, column m2: a number is needed"),
        ("performance", "0.75", "0.75,1", "row 3, column 4: the header names no mission"),
        ("performance", "0.75", "-1", "row 3, column m2: found -1"),
        ("performance", "p2,0,0.75\n", "", "row 2, column platform: .* no row for 'p2'"),
        ("sites", "farp", "depot", "row 2, column kind: found depot"),
        ("sites", "stations", "station", "row 1, column station: did you mean 'stations'"),
        ("sites", "8,32", "8,7", "row 2, column close: found 7"),
        ("sites", "22,,3", "22,,2", "row 4, column stations: .* an earlier row of this site"),
        ("sites", "22,,3", "19,,3", "row 4, column open: .* still at its position"),
        ("sites", ",3,", ",2.5,", "row 3, column stations: .* a whole number"),
    ],
)
def test_an_error_names_the_cell(table, old, new, message):
    with pytest.raises(InputError, match=f"{table}.csv, {message}"):
        read_problem(files(CLEAN | {table: CLEAN[table].replace(old, new)}))


@pytest.mark.parametrize(("reset", "speed"), [("0,5", 1.25), ("0.5", 1250), ("8", None)])
def test_the_other_numbers_settle_an_ambiguous_one(reset, speed):
    table = f"id;endurance;speed;reset\np1;4;1,250;{reset}\np2;2;100;0\n"
    if speed:
        assert read_problem(files(CLEAN | {"platforms": table})).speed[0] == speed
    else:
        with pytest.raises(InputError, match=r"column speed: '1,250' may mean 1.25 or 1250"):
            read_problem(files(CLEAN | {"platforms": table}))


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (files(CLEAN)[1:], "missions.csv is missing"),
        (files(CLEAN | {"MD": ""}), "missions.csv and MD.csv both give the missions"),
        (files(CLEAN | {"missions": "\n"}), "missions.csv is empty"),
        ([*files(CLEAN)[:3], Document("sites.csv", b"\n\0\x81")], "sites.csv: not text"),
        ([*files(CLEAN)[:3], Document("sites_v2.csv", b"")], "rename it sites"),
        ([Document("plan.xls", b"\xd0\xcf")], "plan.xls: expected one .xlsx workbook"),
        ([Document("plan.xlsx", b"PK..")], "plan.xlsx: not a readable .xlsx workbook"),
    ],
)
def test_wrong_files(documents, message):
    with pytest.raises(InputError, match=message):
        read_problem(documents)


def test_a_formula_without_its_result_is_not_taken_for_no_limit():
    sheets = {name: cells(text) for name, text in CLEAN.items()}
    sheets["sites"][1][5] = "=E2+24"
    with pytest.raises(InputError, match="sheet sites, row 2, column 6: this formula has no"):
        read_problem(workbook(sheets))


def with_results(document, result, stale):
    """The workbook as if each formula had been saved with this result."""
    source, file = zipfile.ZipFile(io.BytesIO(document.data)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            part = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%d</v>" % result, source.read(name))
            archive.writestr(name, part if stale else part.replace(b'fullCalcOnLoad="1"', b""))
    return [Document(document.name, file.getvalue())]


@pytest.mark.parametrize("sheet", CLEAN)
def test_a_row_of_formulas_without_results_does_not_vanish(sheet):
    sheets = {name: cells(text) for name, text in CLEAN.items()}
    sheets[sheet].append(["=1+1"] * len(sheets[sheet][0]))
    for files in workbook(sheets), with_results(workbook(sheets)[0], 0, stale=True):
        with pytest.raises(InputError, match=f"sheet {sheet}, row .*: this formula has no result"):
            read_problem(files)


def test_a_formula_counts_by_its_result_and_only_where_it_is_needed():
    sheets = {name: cells(text) for name, text in CLEAN.items()}
    sheets["missions"][0].append("remark")
    sheets["missions"][1].append("=B2+C2")
    read_problem(workbook(sheets))
    sheets["missions"][2][1] = "=B2"
    for result in 0, 7:
        assert read_problem(with_results(workbook(sheets)[0], result, False)).open[1] == result


@pytest.mark.parametrize(
    ("piece", "count", "message"),
    [
        (bytes(2**20), limits.WORKBOOK_BYTES // 2**20, "unpacks to more than the limit"),
        (b"<c/>" * 1000, limits.WORKBOOK_ELEMENTS // 1000, "XML elements"),
        ("<!DOCTYPE a [".encode("utf-16"), 1, "has a DOCTYPE"),
    ],
    ids=["bytes", "elements", "entities"],
)
def test_a_workbook_that_unpacks_to_a_huge_size(piece, count, message):
    file = io.BytesIO(workbook({name: cells(text) for name, text in CLEAN.items()})[0].data)
    with (
        zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet9.xml", "w") as part,
    ):
        for _ in range(count):
            part.write(piece)
    with pytest.raises(InputError, match=message):
        read_problem([Document("plan.xlsx", file.getvalue())])


@pytest.mark.parametrize(
    ("row", "count", "unit"),
    [("m,0,1,0,0,1\n", limits.MISSIONS, "rows"), (",", 3 * limits.SCHEDULE_CELLS, "cells")],
)
def test_limits(row, count, unit):
    with pytest.raises(InputError, match=rf"missions.csv: more than the limit of [\d,]+ {unit}"):
        read_problem(files(CLEAN | {"missions": CLEAN["missions"] + row * count}))


@given(
    st.sampled_from(list(CLEAN)),
    st.integers(0, 120),
    st.integers(0, 8),
    st.text('0123456789.,;-e%"\n \0m', max_size=6),
)
def test_damage_gives_a_sound_problem_or_a_clear_error(table, at, cut, put):
    text = CLEAN[table][:at] + put + CLEAN[table][at + cut :]
    try:
        problem = read_problem(files(CLEAN | {table: text}))
    except InputError as error:
        assert ".csv" in str(error)
    else:
        assert np.all(problem.duration >= 0)
        assert np.all(np.isfinite(problem.worth) & (problem.worth >= 0))
