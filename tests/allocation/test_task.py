import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

from benchmarks.duels import as_json
from mcts_plugins.firefight import random_duel
from mcts_server import Document, Error, limits
from mcts_server.allocation import solution
from mcts_server.allocation.solution import solve
from mcts_server.cli.main import main
from mcts_server.engagement.tasks import allocate as task
from mcts_server.engagement.tasks.allocate import AllocateRequest, run, save

EXAMPLE = Path(__file__).parents[2] / "examples/duels/report-example.json"


def mcts(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def request(duel, **fields):
    return AllocateRequest(Document("duel.json", as_json(duel)), **fields)


def scenario(distance, rounds=10):
    def mover(name, side, y, rounds=10, detected="true"):
        return f"""<Mover name="{name}" type="Squad" affiliation="{side}" xLoc="0" yLoc="{y}"
            detected="{detected}"><Munition type="Rifle" rounds="{rounds}"/>
            <Box minX="-9" minY="-9" maxX="9" maxY="9"/></Mover>"""

    text = f"""<DAFSScenario stopTime="300"><Side name="North"/><Side name="South"/>
        <PlatformType name="Squad" value="10"/>
        <MunitionType munition="Rifle" minRange="0" maxRange="500" load="200" period="4"/>
        <LinearKillProbability munitionType="Rifle" platformType="Squad"
            minRange="0" maxRange="500" minRangePK="0.2" maxRangePK="0.05"/>
        {mover("Guard", "North", 0)}{mover("Sentry", "North", 0, rounds)}
        {mover("Raider", "South", distance)}{mover("Hidden", "South", 5, detected="false")}
        </DAFSScenario>"""
    return AllocateRequest(Document("scenario.xml", text.encode()))


@pytest.fixture
def solves(monkeypatch):
    """The duels that get solved, from an empty cache."""
    calls = []
    monkeypatch.setattr(task, "_CACHE", task._Cache())
    monkeypatch.setattr(solution, "solve", lambda duel, **k: calls.append(duel) or solve(duel, **k))
    return calls


def test_the_reports_example():
    result = json.loads(mcts("allocate", EXAMPLE, "--json").stdout)
    assert result["value"] == pytest.approx(0.2531738132385121, abs=1e-12)
    assert result["exact"] is True
    assert result["blue"] == {"B1": "c4", "B2": "c1"}
    assert result["red"] == {"R1": "c2", "R2": "c3", "R3": "c1"}


def test_the_table_keeps_text_as_text(tmp_path):
    file = tmp_path / "duel.json"
    file.write_text(EXAMPLE.read_text().replace("B1", "[/b]:smile:"))
    shown = mcts("allocate", file).stdout
    assert "0.2532 (exact)" in shown and "[/b]:smile:" in shown


def test_bad_input_exits_2_and_names_file_and_unit(tmp_path):
    file = tmp_path / "bad.json"
    file.write_text(EXAMPLE.read_text().replace("1.8", "-1"))
    result = mcts("allocate", file)
    assert result.exit_code == 2 and "bad.json: unit 'B2'" in result.stderr


@pytest.mark.parametrize("options", [(), ("--memory", 0), ("--dead", "R1", "--dead", "B2")])
def test_a_record_replays(tmp_path, options):
    assert mcts("allocate", EXAMPLE, "--record", tmp_path / "record", *options).exit_code == 0
    assert mcts("replay", tmp_path / "record").exit_code == 0


def test_asking_again_after_a_kill_solves_nothing(solves):
    first = request(random_duel(4, 4))
    opening, later = run(first), run(replace(first, dead=("R2",)))
    assert len(solves) == 1
    assert later["value"] > opening["value"] and "R2" not in later["red"]
    assert run(replace(first, dead=("R1", "R2", "R3", "R4")))["notes"] == [
        "The duel is over: blue has won."
    ]


@pytest.mark.parametrize(("limit", "size"), [("DUELS_CACHED", 2), ("DUEL_CACHE", None)])
def test_the_cache_forgets_the_least_recently_used(solves, monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size or 2.5 * solve(random_duel(2, 2)).bytes / 2**20)
    for seed in 0, 1, 0, 2, 0:
        run(request(random_duel(2, 2, seed)))
    assert len(solves) == 3
    run(request(random_duel(2, 2, 1)))
    assert len(solves) == 4


def test_work_cut_short_gives_an_approximation_that_repeats_and_is_not_kept(solves):
    asked = request(random_duel(12, 12))
    result = run(asked, lambda progress: True)
    assert result["exact"] is False and result["error"] > 0
    assert run(replace(asked, **result["repeat"])) == result
    run(asked, lambda progress: True)
    assert len(solves) == 3


def test_a_request_cannot_raise_the_memory_limit():
    with pytest.raises(Error, match="memory is above the limit"):
        run(request(random_duel(1, 1), memory=limits.DUEL_MEMORY + 1))


def test_a_duel_has_no_side_to_choose():
    with pytest.raises(Error, match="for a scenario"):
        run(request(random_duel(1, 1), side="red"))


class TestScenario:
    def test_gives_orders_against_known_enemies(self, tmp_path):
        result = run(scenario(100))
        assert result["value"] == pytest.approx(2 / 3 + 1 / 3 * 1 / 2)
        assert result["side"] == "North" and list(result["red"]) == ["Raider"]
        order = {"unit": "Guard", "kind": "attack", "target": "Raider", "weapon": "Rifle"}
        assert order.items() <= result["orders"][0].items()
        assert any("movement and ammunition use are ignored" in note for note in result["notes"])
        task.save(scenario(100), result, tmp_path / "orders.xml")
        written = etree.parse(tmp_path / "orders.xml").getroot()
        assert [order.get("target") for order in written] == ["Raider", "Raider"]

    def test_an_entity_of_many_elements_gets_one_order(self):
        text = scenario(100).file.data.replace(b'name="Raider"', b'name="Raider" strength="2"')
        result = run(AllocateRequest(Document("strong.xml", text)))
        assert result["exact"] and result["value"] == pytest.approx(0.5)
        assert [order["target"] for order in result["orders"]] == ["Raider", "Raider"]
        assert "Left out, as undetected: Hidden." in result["notes"]

    def test_a_friend_that_is_not_commanded_gets_no_order(self):
        file = EXAMPLE.parents[1] / "formats/combatxxi.xml"
        result = run(AllocateRequest(Document(file.name, file.read_bytes())))
        assert "201" in result["blue"]
        assert [order["unit"] for order in result["orders"]] == ["101", "102"]

    def test_a_unit_without_ammunition_holds(self):
        result = run(scenario(100, rounds=0))
        order = {"unit": "Sentry", "kind": "hold", "target": None, "weapon": None}
        assert order.items() <= result["orders"][1].items()

    @pytest.mark.parametrize(("ridge", "value"), [(0, 5 / 6), (50, 0.5)])
    def test_nobody_fires_through_a_ridge(self, ridge, value):
        rows = "".join(f"{height} {height} {height}\n" for height in (0, 0, ridge, 0, 0))
        grid = f"ncols 3\nnrows 5\nxllcorner -75\nyllcorner -75\ncellsize 50\n{rows}"
        request = replace(scenario(100), terrain=Document("ground.asc", grid.encode()))
        assert run(request)["value"] == pytest.approx(value)

    def test_says_when_nobody_is_in_range(self):
        result = run(scenario(600))
        assert (result["value"], result["stalemate"]) == (0.5, 1)
        assert "Nobody is in range" in result["notes"][0]

    def test_the_dead_may_include_entities_outside_the_duel(self):
        assert run(replace(scenario(100), dead=("Hidden", "Sentry")))["value"] == pytest.approx(0.5)

    def test_the_other_side_and_another_encoding(self):
        wide = Document("wide.xml", scenario(100).file.data.decode().encode("utf-16"))
        assert list(run(AllocateRequest(wide, side="south"))["blue"]) == ["Raider", "Hidden"]


def test_the_file_holds_each_unit_target_and_weapon_of_the_result(tmp_path):
    request = scenario(100, rounds=0)
    save(request, run(request), tmp_path / "orders.xml")
    assert [dict(order.attrib) for order in etree.parse(tmp_path / "orders.xml").getroot()] == [
        {"unit": "Guard", "target": "Raider", "weapon": "Rifle"},
        {"unit": "Sentry"},
    ]
