"""No command replaces a file that somebody would miss, and each says so before it does the work."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main

ROOT = Path(__file__).parents[2]
SCHEDULE = "schedule case3 --iterations 10 --out out"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/sorties/case3", "case3")
    shutil.copy(ROOT / "tests/released/model.json", ".")
    for name in "scenario.xml", "study.toml":
        shutil.copy(ROOT / "tests/released/study" / name, ".")
    shutil.copy("scenario.xml", "other.xml")
    Path("out").mkdir()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("train air_defence --episodes 10 --out new.json", "new.html"),
        ("train air_defence --episodes 10 --out new.json --report model.json", None),
        ("study study.toml --out out", "out/results.csv"),
        ("study study.toml --out out", "out/report.html"),
        ("explain scenario.xml --out out", "out/report.html"),
        ("compare scenario.xml other.xml --out out", "out/report.html"),
        ("run scenario.xml --episodes 2 --out out", "out/runs.csv"),
        (SCHEDULE, "out/report.html"),
        (SCHEDULE, "out/schedule.xlsx"),
        (f"{SCHEDULE} --record out/report.html", None),
        (f"{SCHEDULE}/new --record out/new", None),
        ("schedule case3 --iterations 10 --record case3/missions.csv", None),
        ("decide scenario.xml --out model.json", None),
        ("decide scenario.xml --record model.json", None),
        ("decide scenario.xml --out same --record same", None),
        ("allocate scenario.xml --out scenario.xml", None),
    ],
)
def test_a_command_that_would_lose_a_file_does_nothing(command, theirs):
    if theirs:
        Path(theirs).write_text("a stranger's")
    before = files()
    done = CliRunner().invoke(main, command)
    assert (done.exit_code, done.stdout) == (2, "")
    assert any(cause in done.stderr for cause in ("be lost", "trained model", "another output"))
    assert files() == before


def test_a_command_replaces_what_it_wrote_and_keeps_a_record_beside_it():
    for _ in range(2):
        assert CliRunner().invoke(main, f"{SCHEDULE} --record out/record.json").exit_code == 0
    assert CliRunner().invoke(main, "replay out/record.json").exit_code == 0
