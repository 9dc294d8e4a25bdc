import pytest

from mcts_server import InputError
from tests.scenario.test_reading import fields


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
