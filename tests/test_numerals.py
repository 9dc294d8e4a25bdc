from random import Random

import pytest

from mcts_server import InputError, number_readings, read_number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0,25", 0.25),
        ("0,250", 0.25),
        (" −1 500,5 ", -1500.5),
        ("1,234,567.5", 1234567.5),
        ("1.234.567", 1234567),
        ("12’000", 12000),
        ("2,5e3", 2500),
        (".5", 0.5),
        ("12,5 %", 0.125),
    ],
)
def test_a_number_is_read_however_it_is_typed(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize("text", ["", "-", ".", "e5", "%", "1,2,3", "nan", "inf", "1_0", "3 m"])
def test_anything_else_is_refused(text):
    assert number_readings(text) == {}
    with pytest.raises(InputError, match="a number is needed"):
        read_number(text)


def test_only_the_mark_of_its_file_settles_an_ambiguous_number():
    with pytest.raises(InputError, match=r"may mean 1\.5 or 1500"):
        read_number("1,500")
    assert (read_number("1,500", "."), read_number("1,500", ",")) == (1500, 1.5)
    assert read_number("0,5", ".") == 0.5


def test_formatted_numbers_come_back():
    rng = Random(1)
    for _ in range(200):
        number = round(rng.uniform(-1, 1) * 10 ** rng.randrange(9), 2)
        english = f"{number:,.2f}"
        assert read_number(english) == number
        assert read_number(english.translate(str.maketrans(",.", ".,"))) == number
