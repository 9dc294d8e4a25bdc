import re
from pathlib import Path

import pytest

from mcts_server import InputError
from mcts_server.scenario.weapons import notional_weapons, read_weapons

SAMPLE = (Path(__file__).parents[2] / "examples/formats/weapons.xml").read_text()


def table(old="", new=""):
    assert old in SAMPLE
    return read_weapons(SAMPLE.replace(old, new).encode(), "mine")


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ({"symbol": "SFGPUCI----E---"}, "infantry"),
        ({"symbol": "shgpuca"}, "tank"),
        ({"symbol": "SHGPUCAW-------"}, "armoured vehicle"),
        ({"symbol": "SFGPUSS--------"}, "support"),
        ({"symbol": "10061000151205000000"}, "tank"),
        ({"symbol": "SFAPMFQ---**--*", "dis": "1.2.225.20.1.0.0"}, "attack helicopter"),
        ({"symbol": "SFGPUCI", "dis": "0.1.225.5.2.0.0"}, "infantry"),
        ({"name": "Some IFV, late model", "dis": "1:1:0:01"}, "armoured vehicle"),
        ({"symbol": "S-G-----------G"}, "unarmed"),
    ],
)
def test_the_closest_match_wins(codes, expected):
    assert notional_weapons().find(**codes).name == expected


def test_a_type_beats_its_class_and_a_class_the_rest():
    kills = '<Kill target="foot" near="0.5"/><Kill target="*"'
    heavy = table('<Kill target="*"', kills).find("tank mk 2")
    gun, carbines = heavy.weapons
    chances = [gun.kill_probability(target, 50) for target in ("heavy", "riflemen", "other")]
    assert (chances, gun.rounds, carbines.rounds) == ([0.7, 0.5, 0.3], 30, 20)
    both = SAMPLE.replace('name="heavy"', 'name="heavy" class="foot"')
    gun = read_weapons(both.replace('<Kill target="*"', kills).encode(), "").weapons["gun"]
    assert gun.kill_probability("heavy", 50) == 0.7


def test_without_a_default_an_unknown_code_is_an_error():
    with pytest.raises(InputError, match=r"\(mine\) has no type for 'SFAP': add a Match"):
        table(' default="true"').find(symbol="SFAP")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('target="foot"', 'target="fot"', 4, "Did you mean 'foot'"),
        ('near="0.7"', 'near="70"', 7, "near must be from 0 to 1"),
        ('rounds="90"', 'ammo="90"', 3, "WeaponType/ammo is not part of a weapons table"),
        ('dis="1.1.*.1"', 'dis="3.1"', 15, "'riflemen' already has the same pattern"),
        ('value="9"', 'value="9" default="yes"', 14, "already the default"),
        ("WeaponsTable", "Table", 2, "not <WeaponsTable>"),
    ],
)
def test_errors(old, new, line, cause):
    with pytest.raises(InputError, match=f"^line {line}: .*{re.escape(cause)}"):
        table(old, new)
