import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import Document, InputError, LimitError, limits
from mcts_server.registry import Registry
from mcts_server.scenario import Fields, read_scenario, reading
from mcts_server.scenario.xml import parse

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def read(data, adapter=None):
    return read_scenario(Document("in.xml", data), adapter)


def fields(text):
    return Fields(parse(text.encode(), 2**24))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "in.xml: the file is empty"),
        (b'{"blue": []}', "line 1: this is not XML"),
        (b"<a>\n<b>\n</a>", "in.xml, line 3: malformed XML: .*mismatch"),
        (b"<a>\nR&D</a>", "line 2: .*Write & as &amp;"),
        (b"<a>\n\xe9t\xe9</a>", "Save it as UTF-8"),
        (b'<?xml version="1.0" encoding="utf-16"?><a/>', "is not saved in it"),
        (b"\n<Battle/>", "line 2: unknown format: .*<Battle>.*--adapter"),
    ],
)
def test_what_is_no_scenario(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "doctype",
    [
        "<!DOCTYPE a>",
        f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]>',
        f"<!--{'.' * 9999}--><!DOCTYPE a>",
    ],
    ids=["bare", "entities", "late"],
)
def test_a_doctype_is_refused(doctype, encoding):
    with pytest.raises(InputError, match="DOCTYPE is not accepted"):
        read(f"{doctype}<a>&e12;</a>".encode(encoding))


def test_the_word_doctype_in_a_comment_is_none():
    assert parse(b"<!-- <!DOCTYPE a> --><a/>", 100).tag == "a"


def test_limits():
    assert parse(b"<a>" * limits.XML_DEPTH + b"</a>" * limits.XML_DEPTH, 10_000).tag == "a"
    with pytest.raises(LimitError, match="nested deeper than the limit of 256"):
        read(b"<a>" * 100_000 + b"</a>" * 100_000)
    with pytest.raises(LimitError, match="elements and attributes"):
        read(b"<a>" + b"<b/>" * limits.XML_NODES + b"</a>")
    with pytest.raises(LimitError, match="limit of 3 bytes"):
        parse(b"<a/>", 3)


def test_recognition_survives_a_broken_adapter_and_refuses_a_tie(monkeypatch):
    class Greedy:
        def recognises(self, root):
            return root.tag == "a"

    plugins = Registry()
    offers = {"one": Greedy(), "two": Greedy(), "broken": "no_such_module"}
    plugins.offers["adapter"] = {name: {"test": thing} for name, thing in offers.items()}
    monkeypatch.setattr(reading, "registry", lambda: plugins)
    with pytest.raises(InputError, match="one and two each recognise it"):
        read(b"<a/>")
    with pytest.raises(InputError, match="The adapter broken failed"):
        read(b"<b/>")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("+1.5E+03", 1500),
        (" .5 ", 0.5),
        ("0,125", 0.125),
        ("−2,5", -2.5),
        ("1,234,567.5", 1234567.5),
    ],
)
def test_numbers_as_people_type_them(text, number):
    assert fields(f'<a n="{text}"/>').number("n") == number


@pytest.mark.parametrize("text", ["1,500", "-12,345", "5 km", "INF", "1,2,3", "5%"])
def test_what_is_not_surely_a_number(text):
    with pytest.raises(InputError, match=r"n(: .* may mean|: a number is needed| must be a)"):
        fields(f'<a n="{text}"/>').number("n")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_survives_as_attribute_or_child(number):
    for text in f'<a max_Speed="{number}"/>', f'<a xmlns="n"><MAXSPEED>\n{number}</MAXSPEED></a>':
        assert fields(text).number("maxSpeed") == number


def test_a_value_given_twice_must_agree():
    assert fields('<a n="1"><N>1</N></a>').count("n") == 1
    with pytest.raises(InputError, match="given twice"):
        fields('<a n="1"><N>2</N></a>')


@pytest.mark.parametrize("row", ['<b n="x"/>', "<b><n>x</n></b>", '<b n="x">\n<c/></b>'])
def test_lines_are_right_in_a_long_file(row):
    (found,) = fields("<a>" + "\n" * 70_000 + row + "\n\n</a>").rows("b")
    with pytest.raises(InputError, match=r"^line 70001: "):
        found.number("n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,500", "may mean 1.5 or 1500"),
        ("-12,345", "may mean -12.345 or -12345"),
        ("5 km", "a number is needed, but found '5 km'"),
        ("1,2,3", "a number is needed, but found '1,2,3'"),
        ("INF", "must be a finite number"),
        ("5%", "without a per cent sign"),
    ],
)
def test_each_kind_of_bad_number_gets_its_own_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        fields(f'<a n="{text}"/>').number("n")
