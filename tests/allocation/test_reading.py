import contextlib
import json
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.duels import as_json, wild
from mcts_server import Document, limits
from mcts_server.allocation import parse_duel, read_duel
from mcts_server.errors import InputError, LimitError

EXAMPLE = (Path(__file__).parents[2] / "examples/duels/report-example.json").read_text()


def read(data):
    return read_duel(Document("duel.json", data.encode() if isinstance(data, str) else data))


@pytest.mark.parametrize(
    "data",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace('"blue"', '"Blue"').replace('"id"', '"ID"').replace("rates", "Rates "),
        EXAMPLE.replace('"choices"', '"comment": "notional", "choices"'),
        EXAMPLE.replace("1.3", "13E-1"),
        EXAMPLE.replace("1.3", '"1.3"'),
    ],
    ids=["mark", "utf-16", "crlf", "letter case", "comments", "exponent", "quoted"],
)
def test_files_as_people_save_them(data):
    assert read(data) == read(EXAMPLE)


def test_whole_numbers_will_do_for_ids():
    duel = read(
        '{"blue": [{"id": 1, "choices": [{"id": 1, "rates": {"2": 1}}]}],'
        ' "red": [{"id": 2, "choices": []}]}'
    )
    assert duel.blue[0].choices[0].rates == {duel.red[0].id: 1}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"id": "R2"', '"id": "B2"', "two units have the id 'B2'"),
        ('"id": "c2"', '"id": "c1"', "unit 'B1' has two choices with the id 'c1'"),
        ('"R2": 1.8', '"R9": 1.8', "unit 'B2': choice 'c2' .* 'R9', which is not in the duel"),
        ('"R2": 1.8', '"B1": 1.8', "unit 'B2': .* 'B1', which is on its own side"),
        ("1.8", "-1.8", "unit 'B2': .* rate -1.8 on 'R2'"),
        ("1.8", "NaN", "unit 'B2': .* rate nan"),
        ("1.8", "1e999", "unit 'B2': .* rate inf"),
        ("1.8", "9" * 400, "unit 'B2': .* rate 999"),
        ("1.8", "9" * 5000, "too many digits"),
        ("1.8", "true", "unit 'B2': .* not a number"),
        ("1.8", "null", "unit 'B2': .* not a number"),
        ("1.8", '"1,800"', "unit 'B2': .* '1,800' may mean 1.8 or 1800"),
        ("1.8", "1,8", "line 9, column 36: not valid JSON"),
        ('"R2": 1.8', '"R2": 1.8, "R2": 2', "the key 'R2' appears twice"),
        ('{"R2": 1.8}', "[1.8]", "unit 'B2': choice 2 needs rates"),
        ('"B2", "choices"', '"B2", "choice"', 'unit 2 of blue has no "choices"'),
        ('"id": "B2"', '"id": null', "unit 2 of blue needs text for its id"),
        ('"id": "B2"', r'"id": "\u001b[2J"', "unit 2 of blue has a control character"),
        ('"id": "B2"', r'"id": "\ud800"', "unit 2 of blue has a control character"),
        ('"red": [', '"red": [], "old": [', "red has no units"),
        ('"red"', '"green"', 'a duel has no "red"'),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(InputError, match=f"^duel.json: .*{message}"):
        read(EXAMPLE.replace(old, new))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"[]", "must be an object"),
        (b'"\xe9"', "UTF-8"),
        (b"[" * 100_000, "nested"),
    ],
    ids=["empty", "list", "latin", "deep"],
)
def test_what_is_no_duel(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("limit", ["DUEL_BYTES", "DUEL_UNITS", "DUEL_RATES"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(LimitError, match=r"limit (is|of) 4"):
        read(EXAMPLE)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 10**6))
def test_a_written_duel_reads_back(blue, red, seed):
    duel = wild(blue, red, seed)
    assert as_json(read(as_json(duel))) == as_json(duel)


KEYS = st.sampled_from(["blue", "red", "id", "choices", "rates", "B1", "R1"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3) | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, st.randoms())
def test_any_value_in_any_place_gives_a_duel_or_an_input_error(value, rng):
    content = place = json.loads(EXAMPLE)
    while True:
        key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not isinstance(place[key], dict | list) or rng.random() < 0.25:
            break
        place = place[key]
    place[key] = value
    with contextlib.suppress(InputError):
        assert all(isinstance(unit.id, str) for unit in parse_duel(content).units)


def test_damaged_bytes_give_a_duel_or_an_input_error():
    rng, refused = Random(0), 0
    for _ in range(3000):
        data = bytearray(EXAMPLE.encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = rng.choices(
            b'{}[]",:-.e019\\ \0\xff', k=rng.randrange(3)
        )
        try:
            read(bytes(data))
        except InputError:
            refused += 1
    assert 1000 < refused < 3000


def test_a_unit_may_have_a_strength_and_a_choice_an_area():
    shell = {"id": "shell", "rates": {"R": 1}, "Area": True}
    blue, red = {"id": "B", "choices": [shell]}, {"id": "R", "choices": [], "Strength": 30}
    duel = parse_duel({"blue": [blue], "red": [red]})
    assert (duel.blue[0].choices[0].area, duel.red[0].strength) == (True, 30)
    assert parse_duel({"blue": [blue], "red": [red | {"Strength": 30.0}]}) == duel
    for wrong in "many", True, 2.5:
        with pytest.raises(InputError, match=f"strength {wrong!r}"):
            parse_duel({"blue": [blue], "red": [red | {"Strength": wrong}]})


def test_a_near_miss_of_a_key_is_an_error_and_any_other_key_is_noted():
    with pytest.raises(InputError, match="Did you mean 'strength'"):
        read(EXAMPLE.replace('"choices"', '"strenght": 5, "choices"'))
    assert read(EXAMPLE.replace('"choices"', '"alive": false, "choices"')).notes == [
        "These keys were not read: alive."
    ]
