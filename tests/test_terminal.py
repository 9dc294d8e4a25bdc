import unicodedata

from hypothesis import given
from hypothesis import strategies as st
from rich.table import Table

from mcts_server import console, echo, printable


@given(st.text(st.characters(max_codepoint=0x100) | st.characters()))
def test_no_control_character_but_white_space_is_left(text):
    left = printable(text).replace("\r\n", "").replace("\n", "").replace("\t", "")
    assert not {unicodedata.category(character) for character in left} & {"Cc", "Cs"}


def test_people_s_own_letters_are_left_alone():
    text = "Škoda 戦車 دبابة\u200c\t2\r\n"
    assert printable(text) == text


def test_names_reach_the_terminal_spelt_out(capsys):
    name = "\x1b[31m[b]\x9b2J\u202e\r"
    table = Table(name)
    table.add_row(name)
    console(width=200).print(table, name)
    echo(name)
    assert capsys.readouterr().out.count(r"\x1b[31m[b]\x9b2J\u202e\r") == 4
