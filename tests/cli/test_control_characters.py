"""No control character in a name reaches the terminal, a table or a page, by any command."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main

ROOT = Path(__file__).parents[2]
MARK = "\x9b2J\u202e"  # XML cannot hold an escape, but it can hold these
STUDY = """\
title = "T\\u001b[2J"
scenario = "s.xml"
policies = ["scripted"]
episodes = 4
[vary]
weapon.Rifle.rounds = [0, 10]
"""


@pytest.mark.parametrize(
    "command",
    [
        "inspect s.xml",
        "decide s.xml --iterations 20 --replications 4",
        "allocate s.xml",
        "allocate duel.json",
        "run s.xml --policy scripted --episodes 4 --workers 1 --out out",
        f"compare s.xml {MARK}.xml --episodes 4 --workers 1 --out out",
        "explain s.xml --iterations 10 --replications 10 --courses 4 --most 2 --out out",
        "study study.toml --workers 1 --out out",
        "decide s.xml --side nobody",
    ],
)
def test_names_are_shown_harmlessly(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = (ROOT / "examples/formats/jdafs.xml").read_text()
    duel = (ROOT / "examples/duels/report-example.json").read_text()
    files = {
        "s.xml": re.sub(r'"(Blue|Scout|Squad|Mortar)"', rf'"\1{MARK}"', scenario),
        "duel.json": duel.replace('"B1"', '"B1\\u001b[2J"'),
        "study.toml": STUDY,
    }
    for name, text in (files | {f"{MARK}.xml": files["s.xml"]}).items():
        Path(name).write_text(text, "utf-8")
    done = CliRunner().invoke(main, command, color=True, catch_exceptions=False)
    assert done.exit_code == (2 if command.endswith(("nobody", ".json")) else 0), done.output
    written = [file for file in Path().glob("out/*") if file.suffix in (".csv", ".html")]
    shown = done.output + "".join(file.read_text("utf-8") for file in written)
    assert not re.search("[\x1b\x9b\u202e]", shown)
    assert "2J" in shown
