import json
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import Document, Options
from mcts_server.errors import InputError
from mcts_server.records import Record, differences, read_record, replay, write_record
from mcts_server.tasks import load_task
from tests.service.harness import SCENARIO

DUEL = {
    "blue": [{"id": "B", "choices": [{"id": "fire", "rates": {"R": 3}}]}],
    "red": [{"id": "R", "choices": [{"id": "fire", "rates": {"B": 1}}]}],
}
VERSION_1 = {  # every later release must open this
    "format": "mcts-record",
    "version": 1,
    "created": "2027-01-01T00:00:00+00:00",
    "versions": {"mcts-server": "0.1.0"},
    "task": "allocate",
    "arguments": {"dead": [], "side": None},
    "options": None,
    "result": {"value": 0.75},
    "documents": {"file": [{"name": "duel.json", "text": json.dumps(DUEL)}]},
}


def test_a_record_of_version_1_opens_and_gives_its_value_again(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(VERSION_1), encoding="utf-8-sig")
    record = read_record(tmp_path / "r.json")
    assert load_task("allocate").run(record.request, None)["value"] == record.result["value"]


@given(st.binary() | st.text().map(str.encode), st.integers(0, 2**64 - 1))
def test_any_input_and_seed_come_back_whole(tmp_path_factory, data, seed):
    path = tmp_path_factory.getbasetemp() / "any.json"
    request = load_task("decide").request(Document("é.xml", data), options=Options(seed=seed))
    write_record(path, record := Record("decide", request, {"seed": seed}))
    assert read_record(path) == record


@pytest.mark.parametrize(
    ("options", "stop_after"),
    [
        (Options(seconds=0.05), None),
        (Options(seconds=0.05, threads=2), None),
        (Options(max_nodes=200), None),
        (Options(iterations=10**7), 3),
    ],
)
def test_a_search_ended_by_time_nodes_or_its_caller_replays_exactly(tmp_path, options, stop_after):
    task, looks = load_task("decide"), iter(range(10**6))
    request = task.request(Document("s.xml", SCENARIO.read_bytes()), options=options)
    result = task.run(request, lambda progress: next(looks) == stop_after)
    write_record(tmp_path / "r.json", Record("decide", request, result))
    assert replay(read_record(tmp_path / "r.json")) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (DUEL, "not a record"),
        (VERSION_1 | {"version": 2}, "Upgrade"),
        (VERSION_1 | {"task": "alocate"}, "Did you mean 'allocate'"),
        (VERSION_1 | {"documents": {"file": [{"name": "x"}]}}, "has no 'base64'"),
        (VERSION_1 | {"documents": []}, "documents"),
        (VERSION_1 | {"options": {"seed": -1}}, "seed must be"),
        (VERSION_1 | {"arguments": {"dead": 3}}, "dead"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_record_is_refused_with_its_name_and_cause(tmp_path, content, cause):
    (tmp_path / "r.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(InputError, match=f"r.json: .*{cause}"):
        read_record(tmp_path / "r.json")


def test_differences_name_their_places():
    then = {"orders": [{"target": "A"}, {}], "value": 1, "seconds": 1}
    now = {"orders": [{"target": "B"}], "value": 1, "seconds": 2}
    assert list(differences(then, now)) == [
        "orders: recorded 2 items, now 1",
        'orders[0].target: recorded "A", now "B"',
    ]


def test_kill_9_in_mid_write_leaves_a_whole_record(tmp_path):
    (path := tmp_path / "r.json").write_text(json.dumps(VERSION_1 | {"result": {"": "x" * 2**22}}))
    program = (
        "import sys; from mcts_server.records import read_record, write_record\n"
        "record = read_record(sys.argv[1])\n"
        "for _ in range(1000): write_record(sys.argv[1], record); print(flush=True)"
    )
    for delay in 0.003, 0.012, 0.017, 0.023:
        with subprocess.Popen(
            [sys.executable, "-c", program, path], stdout=subprocess.PIPE
        ) as child:
            assert child.stdout.readline()
            time.sleep(delay)
            child.kill()
        assert list(tmp_path.glob("[!.]*")) == [path]
        assert len(read_record(path).result[""]) == 2**22


def test_another_systems_last_digit_is_no_difference():
    assert list(differences({"value": 0.3}, {"value": 0.1 + 0.2})) == []
    assert list(differences({"value": 0.3}, {"value": 0.3 + 1e-12})) != []
