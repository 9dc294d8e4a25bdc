import json
import re
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.scenario import Entity, Scenario, Weapon

SAMPLES = Path(__file__).parents[2] / "examples" / "formats"


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_json():
    result = json.loads(inspect(SAMPLES / "jdafs.xml", "--json").stdout)
    assert (result["adapter"], result["notes"]) == ("jdafs", [])
    assert [side["name"] for side in result["sides"]] == ["Blue", "Red"]
    scout = {"id": "Scout", "name": "Scout", "x": 300, "y": -450}
    assert scout.items() <= result["sides"][1]["entities"][0].items()


def test_text_keeps_ids_whole_and_control_characters_out(tmp_path):
    text = (SAMPLES / "msdl.xml").read_text().replace("Tank 1", "[red]Tank&#155;1")
    (tmp_path / "a.xml").write_text(text)
    shown = inspect(tmp_path / "a.xml").stdout
    assert "5d1c0000-0000-4000-8000-000000000012  [red]Tank 1" in shown
    assert "Note: Left out, for want of a position: Headquarters" in shown


def test_an_edited_copy_of_the_notional_table_is_used_and_named(tmp_path):
    table = tmp_path / "mine.xml"
    table.write_text(inspect("--notional-weapons").stdout.replace('value="10"', 'value="77"'))
    result = json.loads(inspect(SAMPLES / "c2sim.xml", "--weapons", table, "--json").stdout)
    assert result["weapons_table"] == "mine.xml"
    assert result["sides"][0]["entities"][-1]["value"] == 77


def test_bad_input_exits_2(tmp_path):
    for arguments, message in [
        ([tmp_path / "none.xml"], "none.xml: No such file"),
        ([SAMPLES / "msdl.xml", "--adapter", "msld"], "Did you mean 'msdl'"),
        ([SAMPLES / "msdl.xml", "--weapons", SAMPLES / "jdafs.xml"], "jdafs.xml, line 2"),
    ]:
        result = inspect(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


def test_it_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "mcts_server", "inspect"]
    done = subprocess.run([*command, SAMPLES / "jdafs.xml"], capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "lxml" in imported
    assert not imported & {"numba", "numpy", "pyproj", "grpc", "pydantic"}


def test_strength_groups_and_ground_are_shown(tmp_path):
    ground = '<Side name="Blue" breakpoint="0.5"/>'
    ground += '<Area name="Wood" x="0" y="0" radius="50" cover="0.3"/>'
    text = (SAMPLES / "jdafs.xml").read_text().replace('<Side name="Blue"/>', ground)
    (tmp_path / "a.xml").write_text(text.replace('qty="2"', 'qty="2" strength="3" dugIn="yes"'))
    header = "ncols 2\nnrows 2\nxllcorner -2000\nyllcorner -2000\ncellsize 2000\n"
    (tmp_path / "a.asc").write_text(header + "10 20\n30 40\n")
    arguments = tmp_path / "a.xml", "--terrain", tmp_path / "a.asc"
    shown = " ".join(inspect(*arguments).stdout.split())
    for words in (
        "2 entities of 6 elements; fights Red; withdraws at 50% losses",
        "Guard1 Squad 3 Guard 0 0 25",
        "dug in",
        "Heights from a.asc: 10 to 40 m",
        "Wood -50 to 50 -50 to 50 0.3 0 1",
    ):
        assert words in shown
    assert json.loads(inspect(*arguments, "--json").stdout)["terrain"]["cell"] == 2000


def test_radius_suppression_smoke_and_rules_are_shown_only_where_present(tmp_path):
    rows = '<Smoke x="5" y="6" radius="70" at="50" duration="90"/><Rule name="night"/>'
    rows += '<Rule name="resupply"><Parameter name="period" value="300"/></Rule></DAFSScenario>'
    text = (SAMPLES / "jdafs.xml").read_text().replace("</DAFSScenario>", rows)
    text = text.replace('qty="2"', 'qty="2" radius="75"')
    (tmp_path / "a.xml").write_text(text.replace('period="20"', 'period="20" suppression="15"'))
    shown = " ".join(inspect(tmp_path / "a.xml").stdout.split())
    for words in (
        "Guard1 Squad 1 75 Guard",
        "Mortar 100 to 2000 20 30 15 indirect",
        "Smoke within 70 m of x 5, y 6, from 50 s for 90 s.",
        "Rule night. Rule resupply: period 300.",
    ):
        assert words in shown
    result = json.loads(inspect(tmp_path / "a.xml", "--json").stdout)
    assert [side["entities"][0].get("radius") for side in result["sides"]] == [75, None]
    assert [weapon.get("suppression") for weapon in result["weapons"]] == [None, 15]
    assert result["smoke"] == [{"x": 5, "y": 6, "radius": 70, "at": 50, "duration": 90}]
    assert result["rules"] == {"night": {}, "resupply": {"period": 300}}
    plain = (inspect(SAMPLES / "jdafs.xml", *form).stdout.lower() for form in ([], ["--json"]))
    assert not re.search('"radius"|elements +radius|suppression|smoke|rule', "".join(plain))


def test_two_weapons_of_one_name_are_both_shown(monkeypatch):
    guns = {"a": (500, 3), "b": (900, 3), "c": (500, 7)}
    entities = [
        Entity(id, "Blue", 0, 0, weapons=[Weapon("gun", reach, 4, {"*": 0.5}, rounds=rounds)])
        for id, (reach, rounds) in guns.items()
    ]
    monkeypatch.setattr("mcts_server.cli.inspect.read_scenario", lambda *_: Scenario(entities))
    shown = " ".join(inspect(SAMPLES / "jdafs.xml").stdout.split())
    assert "gun a, c 0 to 500" in shown and "gun b 0 to 900" in shown
