"""What MSDL and C2SIM say of a force: its types, strengths, chain of command and enemies."""

import math
from random import Random

import pytest

from mcts_server import InputError, LimitError, limits

TANKS, INFANTRY, TANK, LORRY = "SFGPUCA----", "SFGPUCI----", "SFGPEVAT", "SFGPEVU"
SIDES = "".join(
    f"<ForceSide><Name>{name}</Name><UUID>{name}</UUID>{relation}</ForceSide>"
    for name, relation in {
        "Blue": "<ForceSideRelation><HostilityStatusCode>HO</HostilityStatusCode>"
        "<OtherSide>Red</OtherSide></ForceSideRelation>",
        "Red": "",
        "Green": "",
    }.items()
)
HERE = "<GeodeticCoordinate><Latitude>52</Latitude><Longitude>9</Longitude></GeodeticCoordinate>"


def unit(id, symbol=TANKS + "E", above="Blue", more="", at=HERE):
    link = "Side" if above in ("Blue", "Red", "Green") else "Superior"
    return (
        f"<ActorEntity><CollectiveEntity><{link}>{above}</{link}>{more}<Location>{at}</Location>"
        f"<APP6-SIDC><SIDCString>{symbol}</SIDCString></APP6-SIDC>"
        f"<Name>{id}</Name><UUID>{id}</UUID></CollectiveEntity></ActorEntity>"
    )


def message(*units, sides=SIDES):
    return f"<C2SIMInitializationBody>{sides}{''.join(units)}</C2SIMInitializationBody>"


def strengths(scenario):
    return {entity.id: entity.strength for entity in scenario.entities}


def attitude(other, code):
    return (
        f"<AllegianceRelationship><ActorReference>{other}</ActorReference>"
        f"<AllegianceRelationshipCode>{code}</AllegianceRelationshipCode></AllegianceRelationship>"
    )


def test_an_echelons_own_elements_give_the_radius_whatever_its_losses(read):
    scenario = read(
        message(
            unit("company"),
            unit("worn", more="<StrengthPercentage>33</StrengthPercentage>"),
            unit("squad", INFANTRY + "B"),
            unit("battalion", TANKS + "F"),
            unit("platoon", TANKS + "D", "battalion"),
        )
    )
    found = [(entity.strength, entity.radius) for entity in scenario.entities]
    assert found == [(9, 360), (3, 360), (1, 0), (24, 960), (3, 120)]


def test_a_quantity_has_no_radius(read, sample):
    quantity = "<Quantity>4</Quantity><Name>Tank 1"
    scenario = read(sample("msdl", "<Name>Tank 1", quantity))
    assert [(e.strength, e.radius) for e in scenario.entities if e.name == "Tank 1"] == [(4, 0)]


def test_the_standards_own_sample(read, test_data):
    scenario = read((test_data / "c2sim-standard/SimpleAttack_Initialize101.xml").read_bytes())
    assert [(e.type, e.strength, e.armed) for e in scenario.entities] == [
        ("mechanised infantry", 9, True),
        ("infantry", 9, True),
        ("unarmed", 1, False),
        ("tank", 1, True),  # though its EchelonCode says army group
        ("infantry", 3, True),
    ]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ("<APP6-SIDC><SIDCString>SFGPUCA</SIDCString></APP6-SIDC>", "tank"),
        ("<APP6CSymbol><APP6C-SIDC>SFGPUCA</APP6C-SIDC></APP6CSymbol>", "tank"),
        (
            "<NamedEntityType><EntityTypeString>mortar</EntityTypeString></NamedEntityType>",
            "mortar",
        ),
        ("<NamedEntityType><EntityTypeName>mortar</EntityTypeName></NamedEntityType>", "mortar"),
        ("<EntityTypeString>1:2:225:20:1:1:0</EntityTypeString>", "attack helicopter"),
        (
            "<EntityTypeString>0.0.0.0.0.0.0</EntityTypeString><SIDCString>SFGPUCF</SIDCString>",
            "artillery",
        ),
    ],
)
def test_each_version_spells_a_type_its_own_way(read, codes, expected):
    assert read(message(unit("a", "", more=codes))).by_id["a"].type == expected


def test_the_draft_of_2019(read):
    sides = "".join(
        f"<ForceSide><UUID>{name}</UUID><SideHostilityCode>{code}</SideHostilityCode></ForceSide>"
        for name, code in {"Blue": "FR", "Red": "HO", "Green": "NEUTRL"}.items()
    )
    beside = "<EntityDefinedLocation><LocationReferenceEntity>a</LocationReferenceEntity>"
    units = (
        unit("a", at=f"<Coordinate>{HERE}</Coordinate>"),
        unit("b", above="Red", at=beside + "</EntityDefinedLocation>"),
    )
    text = message(*units, sides=sides).replace("C2SIMInitializationBody", "ObjectInitialization")
    scenario = read(f"<MessageBody>{text}</MessageBody>")
    assert [scenario.enemies(side.name) for side in scenario.sides] == [["Red"], ["Blue"], []]
    assert strengths(scenario) == {"a": 9, "b": 9}


@pytest.mark.parametrize(
    ("symbol", "more", "expected"),
    [
        (TANKS + "D", "", 3),
        (TANKS, "<EchelonCode>BN</EchelonCode>", 27),
        (TANKS + "D", "<EchelonCode>BN</EchelonCode>", 3),
        (TANKS, "<EchelonCode>NOS</EchelonCode>", 1),
        ("10031000151205000000", "", 9),
        ("SFGPUCA---AF", "<EchelonCode>BN</EchelonCode>", 1),  # a headquarters
        ("10031002161205000000", "", 1),
        ("SFGPEVAT--MO", "", 1),
        (TANK, "<EchelonCode>PLT</EchelonCode>", 3),
        (TANKS + "F", "<StrengthPercentage>70</StrengthPercentage>", 19),
        (TANKS + "D", "<StrengthPercentage>1</StrengthPercentage>", 1),
    ],
)
def test_strength(read, symbol, more, expected):
    (entity,) = read(message(unit("a", symbol, more=more))).entities
    assert (entity.strength, entity.alive) == (expected, True)


def test_no_strength_is_death_and_a_dummy_is_unarmed(read):
    gone = unit("a", more="<StrengthPercentage>0</StrengthPercentage>")
    dead, dummy = read(message(gone, unit("b", "SFGPUCA---FD"))).entities
    assert (dead.alive, dummy.alive, dummy.armed) == (False, True, False)


def test_a_table_may_have_its_own_echelons(read, sample):
    table = sample("weapons", "</WeaponsTable>", '<Echelon name="Company" elements="14"/>')
    scenario = read(message(unit("a"), unit("b", TANKS + "D")), weapons=table + "</WeaponsTable>")
    assert strengths(scenario) == {"a": 14, "b": 3}


@pytest.mark.parametrize(
    ("top", "under", "left"),
    [
        (TANKS + "E", [TANKS + "D"] * 3, 0),
        (TANKS + "E", [TANKS + "D"] * 2, 0),  # the file lists no third
        (TANKS + "E", [TANKS + "D", None, None], 6),
        (TANKS + "E", [TANKS + "E"], 0),
        (TANKS + "D", [TANK] * 4, 0),
        (TANKS + "F", [TANKS + "D"], 24),
        (INFANTRY + "E", [TANK], 8),
        (INFANTRY + "D", [LORRY] * 3, 3),
        ("SFGPUCA---AF", [TANKS + "E"] * 3, 1),
    ],
)
def test_a_force_is_counted_once(read, top, under, left):
    subordinates = [
        unit(f"s{n}", symbol or TANKS + "D", "top", at=HERE if symbol else "")
        for n, symbol in enumerate(under)
    ]
    scenario = read(message(unit("top", top), *subordinates))
    assert strengths(scenario).get("top", 0) == left
    assert {(e.superior, e.group) for e in scenario.entities if e.id != "top"} == {("top", "top")}


def test_whichever_units_are_located_a_battalion_keeps_its_strength(read):
    rng = Random(1)
    tree = [("", TANKS + "F")]
    for id, _ in tree:
        if len(id) < 3:
            tree += [(id + n, [TANKS + "E", TANKS + "D", TANK][len(id)]) for n in "123"]
    for _ in range(30):
        share = rng.random()
        units = [
            unit(f"u{id}", symbol, f"u{id[:-1]}", at=HERE * (rng.random() < share))
            for id, symbol in tree[1:]
        ]
        units.append(unit("u", TANKS + "F"))
        rng.shuffle(units)
        assert sum(strengths(read(message(*units))).values()) == 27


@pytest.mark.parametrize(
    ("top", "below"),
    [
        ("<Subordinate>x</Subordinate><Subordinate> B </Subordinate>", ""),
        (
            "",
            "<CommandRelation><ActorReference>a</ActorReference>"
            "<CommandRelationCode>OPCON</CommandRelationCode></CommandRelation>",
        ),
    ],
)
def test_every_link_to_a_superior_is_followed(read, top, below):
    (entity,) = read(message(unit("a", more=top), unit("b", above="", more=below))).entities
    assert (entity.id, entity.side, entity.superior) == ("b", "Blue", "a")


def test_no_superior_is_an_enemy_or_ones_own_subordinate(read):
    under = "<Superior>{}</Superior>".format
    crossed = read(message(unit("a"), unit("b", above="Red", more=under("a"))))
    assert strengths(crossed) == {"a": 9, "b": 9}
    circle = read(message(unit("a", more=under("b")), unit("b", more=under("a"))))
    assert strengths(circle) == {"a": 9}


def test_relative_locations(read):
    def offset(id, east, north):
        return (
            f"<RelativeLocation><EntityReference>{id}</EntityReference><SpatialOffset>"
            f"<CartesianOffset><East>{east}</East><North>{north}</North></CartesianOffset>"
            "</SpatialOffset></RelativeLocation>"
        )

    point = f"<PhysicalEntity><UUID>p</UUID><Location>{HERE}</Location></PhysicalEntity>"
    places = {"c": offset("b", 0, 400), "b": offset("a", 300, 0), "d": offset("p", 0, -50)}
    places |= {"a": HERE, "loop": offset("loop", 1, 1)}
    scenario = read(message(point, *(unit(id, at=at) for id, at in places.items())))
    a, c, d = (scenario.by_id[id] for id in "acd")
    assert (c.x - a.x, c.y - a.y, d.y - a.y) == pytest.approx((300, 400, -50), abs=0.1)
    assert "for want of a position: loop" in scenario.notes[1]


def test_exceptions_to_a_sides_hostility(read):
    scenario = read(
        message(
            unit("coy"),
            unit("platoon", TANKS + "D", "coy"),
            unit("other"),
            unit("truce", above="Red", more=attitude("coy", "NeutralTo")),
            unit("foe", above="Red"),
            unit("rebel", above="Green", more=attitude("Red", "HostileTo")),
        )
    )
    pairs = {
        (one.id, other.id)
        for one in scenario.entities
        for other in scenario.entities
        if one.id < other.id and scenario.hostile(one, other) and scenario.hostile(other, one)
    }
    fights = "foe-platoon foe-other other-truce foe-rebel rebel-truce"
    assert pairs == {tuple(pair.split("-")) for pair in fights.split()}


def test_exceptions_have_a_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "EXCEPTIONS", 50)
    units = [unit(f"u{n}", more=attitude("Blue", "FriendlyTo")) for n in range(10)]
    with pytest.raises(LimitError, match="limit of 50 pairs"):
        read(message(*units))


def test_without_links_the_symbols_give_the_sides(read):
    scenario = read(message(*(unit(c, f"S{c}GPUCI", "") for c in "FHN"), sides=""))
    assert [scenario.enemies(e.side) for e in scenario.entities] == [["Hostile"], ["Friendly"], []]


@pytest.mark.parametrize(
    ("symbol", "name", "expected"),
    [("EVU-", "Fuel tank truck", "support"), ("EWMT", "Tank destroyer", "anti-armour")],
)
def test_an_msdl_symbol_outranks_a_word(read, sample, symbol, name, expected):
    more = f"<EquipmentType>{name}</EquipmentType><Quantity>4</Quantity><Name>Tank 1"
    item = read(sample("msdl", "EVAT", symbol, "<Name>Tank 1", more)).entities[-1]
    assert (item.type, item.strength) == (expected, 4)


def test_msdl_status(read, sample):
    status = (
        "<WeaponControlStatus>WEAPONS_HOLD</WeaponControlStatus>"
        "<CombatEffectiveness>RED</CombatEffectiveness><Name>A Company"
    )
    company, enemy, tank = read(sample("msdl", "<Name>A Company", status)).entities
    assert (company.hold_fire, tank.hold_fire, enemy.hold_fire) == (True, True, False)
    assert (company.strength, tank.strength) == (5, 1)


def test_msdl_datum(read, sample):
    def on(datum):
        options = f"<Options><CoordinateSystemDatum>{datum}</CoordinateSystemDatum></Options>"
        return read(sample("msdl", "<ForceSides>", options + "<ForceSides>"))

    def place(scenario, number):
        return scenario.projection.to_degrees(
            scenario.entities[number].x, scenario.entities[number].y
        )

    plain, shifted = on("WGS 84"), on("ED50")
    assert plain == read(sample("msdl"))
    # In Germany, a UTM coordinate on ED50 is about 80 m east and 200 m north of that on WGS 84.
    x, y = plain.projection.to_metres([place(shifted, 1)])[0]
    assert math.dist((x - plain.entities[1].x, y - plain.entities[1].y), (-80, -203)) < 8
    with pytest.raises(InputError, match=r"line 3: .*unknown datum 'ED5O'"):
        on("ED5O")
