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
    assert (gun.full_load, carbines.full_load) == (30, 20)
    both = SAMPLE.replace('name="heavy"', 'name="heavy" class="foot"')
    gun = read_weapons(both.replace('<Kill target="*"', kills).encode(), "").weapons["gun"]
    assert gun.kill_probability("heavy", 50) == 0.7


def test_a_weapon_may_suppress():
    gun, carbines = table('period="12"', 'period="12" suppression="6"').find("heavy").weapons
    assert (gun.suppression, carbines.suppression) == (6, 0)
    with pytest.raises(InputError, match="Did you mean 'suppression'"):
        table('period="12"', 'period="12" supression="6"')


def test_without_a_default_an_unknown_code_is_an_error():
    with pytest.raises(InputError, match=r"\(mine\) has no type for 'SFAP': add a Match"):
        table(' default="true"').find(symbol="SFAP")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('target="foot"', 'target="fot"', 4, "Did you mean 'foot'"),
        ('near="0.7"', 'near="70"', 7, "near must be from 0 to 1"),
        ('rounds="90"', 'ammo="90"', 3, "WeaponType/ammo is not part of a weapons table"),
        ('rounds="90"', 'ronds="90"', 3, "'ronds'. Did you mean 'rounds'"),
        ("WeaponType", "WaeponType", 3, "Did you mean 'WeaponType'"),
        ('dis="1.1.*.1"', 'dis="3.1"', 15, "'riflemen' already has the same pattern"),
        ('value="9"', 'value="9" default="yes"', 14, "already the default"),
        ("WeaponsTable", "Table", 2, "not <WeaponsTable>"),
    ],
)
def test_errors(old, new, line, cause):
    with pytest.raises(InputError, match=f"^line {line}: .*{re.escape(cause)}"):
        table(old, new)


def digits(symbol_set, *codes):
    return [f"1003{symbol_set}0000{code:0<10}" for code in codes]


SYMBOLS = {
    "tank": ["SFGPUCATH", "SFGPEVATL", *digits(10, "1205"), *digits(15, "120200", "120203")],
    "mechanised infantry": ["SFGPUCIZ", "SFGPUCII", *digits(10, "121102", "121105")],
    "armoured vehicle": ["SFGPEVAI", "SFGPUCRVA", *digits(15, "120101", "120103")],
    "artillery": ["SFGPEWHMS", "SFGPEWX", "SFGPUCFRM", *digits(15, "110902", "1116")],
    "mortar": ["SFGPEWOL", *digits(10, "130801"), *digits(15, "111401")],
    "anti-armour": ["SFGPEWG", "SFGPEWT", *digits(15, "1106", "111201")],
    "support": ["SFGPEVATHR", "SFGPUCATR", *digits(15, "1203", "1409")],
    "noncombatant": [
        *("SFGPUSMD", "SFGPEVUAA", "SFGPEVCA", "SFGPUCFS", "SFGPUULC", "SFFPGC"),
        *digits(10, "1613", "1614", "1309", "1102", "2007", "13030065", "16060043"),
        *digits(15, "120104", "1402", "1601", "2301", "12010320"),
    ],
    "noncombatant aircraft": ["SFAPMHO", "SFGPUCVRUE", "SFAPCH", *digits("01", "11020014")],
    "noncombatant vessel": ["SFSPNM", "SFSPXMF", *digits(30, "130107", "140116")],
}


@pytest.mark.parametrize("name", SYMBOLS)
def test_symbols_of_editions_c_and_d(name):
    for symbol in SYMBOLS[name]:
        found = notional_weapons().find(symbol=symbol)
        assert (symbol, found.name) == (symbol, name)
        assert bool(found.weapons) != name.startswith("noncombatant")


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ({"name": "Fuel tank truck"}, "support"),
        ({"name": "Anti-tank missile launcher"}, "anti-armour"),
        ({"name": "Light tank", "symbol": "SFGPEVU"}, "support"),
        ({"name": "tank", "symbol": "SFGPEV"}, "tank"),
        ({"symbol": "SFSPNM", "dis": "1.3.225.18"}, "noncombatant vessel"),
        ({"symbol": "SFGPEVUAA", "dis": "1.1.225.2"}, "noncombatant"),
    ],
)
def test_codes_that_disagree(codes, expected):
    assert notional_weapons().find(**codes).name == expected
