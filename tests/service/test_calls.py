"""Decide, AllocateFires and RunTask give what the same work gives in-process."""

import json
import shutil
import subprocess
from base64 import b64encode

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from mcts_adapters.jdafs import dump
from mcts_server import Document, Options, limits
from mcts_server.errors import InputError, LimitError
from mcts_server.records import read_record, replay
from mcts_server.requests import fields_of
from mcts_server.service.messages import SERVICE, stubs
from mcts_server.tasks import load_task
from mcts_server.v1 import allocate_pb2, decide_pb2
from tests.engagement.command_cases import two_roads
from tests.service.harness import DUEL, SCENARIO, log_of, logged, mcts, timeless


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


def locally(name, path, **fields):
    task = load_task(name)
    return task.run(task.request(Document(str(path), path.read_bytes()), **fields), None)


@pytest.mark.parametrize("seed", [0, 2**53 + 1, 2**64 - 1])
def test_decide_is_the_same_remotely_and_keeps_its_seed(client, seed):
    remote = client.decide(SCENARIO, iterations=300, seed=seed)
    assert remote["seed"] == seed
    local = locally("decide", SCENARIO, options=Options(iterations=300, seed=seed))
    assert timeless(remote) == timeless(local)


def test_an_earlier_client_may_still_send_routes(client, channel):
    local = locally("decide", SCENARIO, options=Options(iterations=50, seed=0))
    assert timeless(client.decide(SCENARIO, iterations=50, seed=0, routes=False)) == timeless(local)
    request = decide_pb2.DecideRequest(
        scenario={"data": SCENARIO.read_bytes()}, options={"iterations": 50, "seed": 0}
    )
    request.MergeFromString(b"\x48\x01")  # field 9 is true
    assert stubs(channel)["Decide"](request).value == local["value"]


@pytest.mark.parametrize(("control", "at"), [("central", 20), ("delegated", 0)])
def test_the_typed_decide_says_when_orders_take_effect(channel, control, at):
    scenario = two_roads(False, north=0.9, order_delay=20, control=control)
    request = decide_pb2.DecideRequest(
        scenario={"data": dump(scenario)}, side="Blue", options={"iterations": 300, "seed": 0}
    )
    response = stubs(channel)["Decide"](request)
    assert [(order.kind, order.at) for order in response.orders] == [("move", at)]
    assert response.groups[0].firm


def test_the_typed_decide_carries_the_whole_request_and_result(channel):
    intent = {"own_losses": 3.0, "area": {"x": 0.0, "y": 0.0, "radius": 200.0}}
    fields = {"intent": intent, "horizon": 100.0, "replications": 50}
    local = locally("decide", SCENARIO, options=Options(iterations=300, seed=0), **fields)
    request = decide_pb2.DecideRequest(
        scenario={"data": SCENARIO.read_bytes()}, options={"iterations": 300, "seed": 0}, **fields
    )
    response = stubs(channel)["Decide"](request)
    response.ClearField("seconds")
    del local["directives"]  # the model's own form of the orders, for `mcts explain`
    assert response == decide_pb2.DecideResponse(**timeless(local))
    assert response.orders
    assert set(fields_of(load_task("decide").request)) - {"document"} == set(
        request.DESCRIPTOR.fields_by_name
    ) - {"scenario"}


def test_allocate_fires_gives_the_published_value_and_answers_after_a_kill(channel):
    ask = stubs(channel)["AllocateFires"]
    duel = {side: json.loads(DUEL.read_text())[side] for side in ("blue", "red")}
    response = ask(allocate_pb2.AllocateFiresRequest(duel=duel))
    assert response.exact
    assert response.value == pytest.approx(0.2531738132385121, abs=1e-12)

    response = ask(allocate_pb2.AllocateFiresRequest(duel=duel, dead=["R1"]))
    local = locally("allocate", DUEL, dead=("R1",))
    assert response.value == pytest.approx(local["value"], abs=1e-12)
    assert {pick.unit: pick.choice for pick in response.red} == local["red"]
    assert response.blue[0].next_best == local["next_best"]["B1"]["choice"]


def test_a_typed_duel_has_strengths_and_areas(channel):
    def value(**how):
        blue = {"id": "B", "choices": [{"id": "fire", "rates": {"R": 1}, **how}]}
        red = {"id": "R", "strength": 2, "choices": [{"id": "fire", "rates": {"B": 1}}]}
        request = allocate_pb2.AllocateFiresRequest(duel={"blue": [blue], "red": [red]})
        return stubs(channel)["AllocateFires"](request).value

    assert (value(), value(area=True)) == pytest.approx((1 / 3 * 1 / 2, 1 / 2 * 1 / 2))


def test_allocate_fires_turns_a_scenario_into_orders(channel, client):
    request = allocate_pb2.AllocateFiresRequest(file={"data": SCENARIO.read_bytes()})
    response, local = stubs(channel)["AllocateFires"](request), locally("allocate", SCENARIO)
    assert response.orders_xml == local["orders_xml"]
    assert client.allocate(SCENARIO.read_text()) == local
    assert set(local) - {"next_best"} <= set(response.DESCRIPTOR.fields_by_name)
    assert set(fields_of(load_task("allocate").request)) <= set(request.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize(
    ("method", "message", "cause"),
    [
        ("Decide", decide_pb2.DecideRequest(scenario={"data": b"<a>\n<b></a>"}), "line 2"),
        ("Decide", decide_pb2.DecideRequest(), "no scenario"),
        ("Decide", decide_pb2.DecideRequest(scenario={}, options={"iterations": 0}), "iterations"),
        ("Decide", decide_pb2.DecideRequest(scenario={}, options={"seconds": float("nan")}), "nan"),
        (
            "Decide",
            decide_pb2.DecideRequest(scenario={}, options={"threads": 200}),
            "--max-threads",
        ),
        ("Decide", b"\xff\xff\xff", "protocol"),
        ("AllocateFires", b"", "neither a duel nor a file"),
        ("RunTask", b"", "unknown task"),
        ("WatchTask", b"", "must be `start`"),
        ("Search", b"", "must be `start`"),
    ],
)
def test_a_bad_request_is_an_invalid_argument_with_its_cause(channel, method, message, cause):
    data = message if isinstance(message, bytes) else message.SerializeToString()
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(f"/{SERVICE.full_name}/{method}")(data)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in caught.value.details()


def test_the_client_raises_what_the_same_input_raises_in_process(client, tmp_path):
    (path := tmp_path / "huge.xml").write_text(
        SCENARIO.read_text().replace('qty="2"', 'qty="1000000000"')
    )
    with pytest.raises(LimitError) as local:
        locally("decide", path)
    with pytest.raises(LimitError) as remote:
        client.decide(path)
    assert str(remote.value) == str(local.value)


@pytest.mark.parametrize(
    ("task", "fields", "cause"),
    [
        ("os:system", {}, "unknown task"),
        ("fault", {"kind": "exit"}, "unknown task"),  # registered, but not served
        ("decide", {"document": SCENARIO, "adapter": "os:path"}, "unknown adapter"),
        ("decide", {"document": str(SCENARIO)}, "unknown argument 'document'"),
        ("decide", {"document": SCENARIO, "sid": "Blue"}, "Did you mean 'side'"),
        ("decide", {"document": SCENARIO, "horizon": "far"}, "horizon: .*number"),
        ("decide", {}, "no document"),
        ("allocate", {"file": DUEL, "iterations": 5}, "unknown argument 'iterations'"),
        ("allocate", {"file": DUEL, "dead": {"R1"}}, "JSON values"),
    ],
)
def test_a_request_names_only_what_is_registered_and_never_a_path(client, task, fields, cause):
    with pytest.raises(InputError, match=cause):
        client.run(task, **fields)


def test_a_very_long_error_arrives_shortened(client):
    with pytest.raises(InputError, match=r"^unknown task 'ééé.*\.\.\.$"):
        client.run("é" * 20_000)


def test_a_scenario_over_four_mebibytes_works(client):
    padded = SCENARIO.read_bytes() + b"<!--" + b"x" * 5 * 2**20 + b"-->"
    answers = [client.decide(xml, iterations=50, seed=1)["orders"] for xml in (padded, SCENARIO)]
    assert answers[0] == answers[1]


def test_an_oversized_message_is_refused_by_the_client_and_by_the_server(client, channel):
    data = bytes(limits.REQUEST_BYTES + 1)
    with pytest.raises(LimitError):
        client.decide(data)
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(f"/{SERVICE.full_name}/Decide")(data)
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_each_request_is_logged_with_its_id_and_timing_and_recorded(server, channel, records):
    request = decide_pb2.DecideRequest(
        scenario={"data": SCENARIO.read_bytes()}, options={"seconds": 0.05}
    )
    response, call = stubs(channel)["Decide"].with_call(request)
    entry = logged(server, request_id=dict(call.trailing_metadata())["x-request-id"])
    assert (entry["status"], entry["seed"]) == ("OK", response.seed)
    assert entry["worked_ms"] > 0 <= entry["queued_ms"]
    record = read_record(records / entry["record"])
    assert record.result["iterations"] == response.iterations
    assert replay(record) == []


def test_the_log_holds_nothing_of_a_scenario(server, client):
    since = len(log_of(server))
    with pytest.raises(InputError, match="Nightjar"):
        client.decide(Document("Nightjar.xml", b"<Nightjar/>"), side="Nightjar")
    logged(server, since, status="INVALID_ARGUMENT")
    assert "Nightjar" not in server.log.read_text()


def test_reflection_describes_the_service(channel):
    described = ProtoReflectionDescriptorDatabase(channel)
    assert SERVICE.full_name in described.get_services()
    assert (
        described.FindFileContainingSymbol(SERVICE.full_name).service[0].method[0].name == "Decide"
    )


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_grpcurl_makes_the_decide_call(server, client):
    options = {"iterations": 300, "seed": 7}
    request = {"scenario": {"data": b64encode(SCENARIO.read_bytes()).decode()}, "options": options}
    command = ["grpcurl", "-plaintext", "-d", json.dumps(request), server.address]
    printed = subprocess.check_output([*command, f"{SERVICE.full_name}/Decide"])
    assert json.loads(printed)["orders_xml"] == client.decide(SCENARIO, **options)["orders_xml"]


def test_the_command_prints_the_same_with_a_server_and_its_record_replays(server, tmp_path):
    words = ["decide", SCENARIO, "--iterations", 300, "--seed", 5, "--json"]
    remote = mcts(*words, "--server", server.address, "--record", tmp_path / "r.json")
    local = locally("decide", SCENARIO, options=Options(iterations=300, seed=5))
    assert timeless(json.loads(remote.stdout)) == timeless(local)
    assert replay(read_record(tmp_path / "r.json")) == []


def test_a_real_msdl_file_gets_the_same_orders_remotely(client, test_data):
    path = test_data / "msdl/SimpleScenario.xml"
    remote = client.decide(path, iterations=500, seed=1)
    assert timeless(remote) == timeless(
        locally("decide", path, options=Options(iterations=500, seed=1))
    )
    assert all(order["unit"] in path.read_text() for order in remote["orders"])
