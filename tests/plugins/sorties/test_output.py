import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from openpyxl import Workbook, load_workbook

from benchmarks.sorties.instances import instance
from mcts_server.cli.main import main

ODD_IDS = ["=1+1", "007", "<script>alert(1)</script>", "[bold]$x^$"]


def mcts(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def odd_folder(tmp_path):
    for document in instance("sites", 4, 4, seed=2):
        text = document.data.decode()
        for number, name in enumerate(ODD_IDS, 1):
            text = text.replace(f"M{number}", name).replace(f"P{number}", name)
        (tmp_path / document.name).write_text(text)
    return tmp_path


def test_the_files_agree_with_the_result_and_keep_ids_as_text(odd_folder):
    out = odd_folder / "out"
    result = json.loads(
        mcts("schedule", odd_folder, "--iterations=500", "--json", "--out", out).stdout
    )
    assert result["value"] > 0
    book = load_workbook(out / "schedule.xlsx")
    for table in ("schedule", "coverage", "fleet"):
        rows = csv.DictReader((out / f"{table}.csv").read_text().splitlines())
        assert sum(float(row["value"]) for row in rows) == pytest.approx(result["value"])
        header, *rows = book[table].values
        assert sum(row[header.index("value")] for row in rows) == pytest.approx(result["value"])
    assert [(c.value, c.data_type) for c in book["fleet"]["A"][1:]] == [(i, "s") for i in ODD_IDS]
    assert "\n'=1+1," in (out / "fleet.csv").read_text()
    page = (out / "report.html").read_text()
    assert page.count("<svg") == 4
    assert "<script>alert" not in page
    assert "[bold]$x^$" in page


def test_a_timed_request_is_shown_and_replays(examples, tmp_path):
    record = tmp_path / "record.json"
    shown = mcts("schedule", examples / "case1", "--seconds=0.2", "--record", record).stdout
    assert "The schedule is worth 6.4, and covers 22.9% of mission time." in shown
    assert "Missions that no platform can reach: 2, 3, 4." in shown
    assert mcts("replay", record).exit_code == 0


def test_an_empty_schedule_is_saved_but_never_over_the_input(tmp_path):
    book, path = Workbook(), tmp_path / "schedule.xlsx"
    for name, row in {"MD": [1, 0, 1, 99, 0, 1], "platform": [1, 1, 1], "perform": [1]}.items():
        book.create_sheet(name).append(row)
    book.save(path)
    before = path.read_bytes()
    refused = mcts("schedule", path, "--out", tmp_path)
    assert (refused.exit_code, path.read_bytes()) == (2, before)
    assert "is an input" in refused.stderr
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "report.html").write_text("my notes")
    assert "would be lost" in mcts("schedule", path, "--out", tmp_path / "theirs").stderr
    assert [file.read_text() for file in (tmp_path / "theirs").iterdir()] == ["my notes"]
    assert mcts("schedule", path, "--out", tmp_path / "out").exit_code == 0
    assert "worth 0, and covers 0.0%" in (tmp_path / "out" / "report.html").read_text()


def test_a_distant_mission_does_not_squeeze_the_charts(tmp_path):
    (tmp_path / "missions.csv").write_text("1,0,2,0,0,1\n2,87600,1,0,0,0.01")
    (tmp_path / "platforms.csv").write_text("4,1,1")
    (tmp_path / "performance.csv").write_text("1,1")
    mcts("schedule", tmp_path, "--out", tmp_path / "out")
    assert "show the time from -1 to 3," in (tmp_path / "out" / "report.html").read_text()


def test_the_task_is_light_to_import():
    code = "import sys, mcts_plugins.sorties; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
