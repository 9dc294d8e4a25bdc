"""Heights, orders and comparisons through a server: under load, refused, stopped and killed."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from mcts_plugins.company import documents
from mcts_server import Document, InputError, LimitError, Options, ServerError, limits
from mcts_server.records import read_record, replay, write_record
from mcts_server.tasks import load_task
from tests.service.harness import SCENARIO, timeless

COMPANY, ORDERS, HEIGHTS = (documents()[f] for f in ("company.xml", "flank.xml", "heights.asc"))
GRID = b"ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3 4"


def request_for(name, seed):
    if name == "decide":
        fields = {"document": COMPANY, "orders": "attack,hold,move", "replications": 4}
        options = Options(iterations=20, seed=seed)
    else:
        fields, options = {"courses": (COMPANY, ORDERS), "episodes": 4}, Options(seed=seed)
    return load_task(name).request(terrain=HEIGHTS, options=options, **fields)


def test_many_callers_each_get_what_the_same_work_gives_here(client, tmp_path):
    asked = [(name, request_for(name, seed)) for seed in range(4) for name in ("decide", "compare")]
    with ThreadPoolExecutor(len(asked)) as pool:
        records = list(pool.map(lambda each: client.record(*each), asked))
    for record in records:
        write_record(tmp_path / "record.json", record)
        assert replay(read_record(tmp_path / "record.json")) == []
    assert timeless(records[1].result) != timeless(records[3].result)


@pytest.mark.parametrize(
    ("fields", "kind", "cause"),
    [
        ({"terrain": GRID % (10**5, 10**5)}, LimitError, "crop the grid"),
        ({"terrain": GRID % (2, 2)}, InputError, "does not cover"),
        ({"terrain": HEIGHTS.data[:-999]}, InputError, "terrain"),
        ({"terrain": b"II*\0" + bytes(99)}, InputError, "terrain"),
        ({"terrain": b"<VRTDataset/>"}, InputError, "terrain"),
        ({"terrain": "heights.asc"}, InputError, "unknown argument 'terrain'"),
        ({"parameters": {"terrain": "heights.asc"}}, InputError, "terrain"),
        ({"orders": "atack"}, InputError, "Did you mean 'attack'"),
        ({"courses": [ORDERS, COMPANY]}, InputError, "flank.xml"),
        ({"courses": [COMPANY, Document("cut.xml", ORDERS.data[:-20])]}, InputError, "cut.xml"),
        ({"courses": [SCENARIO, ORDERS]}, InputError, "flank.xml"),
        ({"courses": [COMPANY] * (limits.COMPARED_COURSES + 1)}, InputError, "32"),
        ({"episodes": 10**12}, InputError, "episodes"),
        ({"workers": 2}, InputError, "unknown argument 'workers'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_heights_or_orders_are_refused_with_the_cause(client, fields, kind, cause):
    with pytest.raises(kind, match=cause):
        client.run("compare", timeout=30, **{"courses": [COMPANY, ORDERS], "episodes": 2} | fields)


def long_comparison(client, watch):
    return client.run("compare", courses=[COMPANY, ORDERS], episodes=50_000, seed=1, watch=watch)


def test_a_comparison_that_is_stopped_gives_the_episodes_that_every_course_has(client):
    stopped = long_comparison(client, lambda progress: progress.done > 100)
    assert stopped["cutoff"] == "cancel"
    whole = client.run("compare", courses=[COMPANY, ORDERS], episodes=stopped["episodes"], seed=1)
    assert stopped["courses"] == whole["courses"]


def test_a_worker_killed_in_a_comparison_fails_that_call_alone(server, client):
    def kill_the_busy_worker(_progress):
        workers = psutil.Process(server.process.pid).children()
        for worker in workers:
            if worker.status() == psutil.STATUS_RUNNING:
                worker.kill()

    with pytest.raises(ServerError, match="died"):
        long_comparison(client, kill_the_busy_worker)
    assert client.run("compare", courses=[COMPANY, ORDERS], episodes=2)["episodes"] == 2
