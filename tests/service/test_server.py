"""Load, faults, limits and shutdown."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from mcts_server import Client, limits
from mcts_server.errors import Error, InputError, LimitError
from mcts_server.service.messages import SERVICE, stubs
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import ServerError
from mcts_server.v1.task_pb2 import RunTaskRequest
from tests.service.harness import MCTS, eventually, light_server, log_of, logged, mcts

FOREVER = 10**7


@pytest.fixture(scope="module")
def small():
    limits = ["--max-seconds=2", "--grace-seconds=0.5", "--max-memory-mib=250"]
    with light_server(*limits) as running:
        yield running


@pytest.fixture
def client(small):
    with Client(small.address) as connected:
        assert connected.run("count", iterations=1)["iterations"] == 1
        yield connected


def counting(channel, iterations):
    """A call in progress, by a client that never retries."""
    request = RunTaskRequest(task="count", options={"iterations": iterations})
    return stubs(channel)["RunTask"].future(request)


def health(address):
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(), timeout=20
        )
    return reply.ServingStatus.Name(reply.status)


def occupy(pool, client):
    """Start a long call. Returns its future once it is running, and an event that stops it."""
    running, release = threading.Event(), threading.Event()

    def watch(progress):
        running.set()
        return release.is_set() or progress.seconds > 60

    future = pool.submit(client.run, "count", iterations=FOREVER, watch=watch)
    assert running.wait(30)
    return future, release


def test_a_full_queue_is_resource_exhausted_and_the_client_tries_again():
    with (
        light_server("--max-queue=2") as small,
        Client(small.address) as client,
        ThreadPoolExecutor() as pool,
        grpc.insecure_channel(small.address) as channel,
    ):
        first, release = occupy(pool, client)
        calls = [counting(channel, 1) for _ in range(3)]
        refused = eventually(lambda: next((call for call in calls if call.done()), None))
        assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert health(small.address) == "SERVING"
        patient = pool.submit(client.run, "count", iterations=3)
        eventually(lambda: [e.get("status") for e in log_of(small)].count("RESOURCE_EXHAUSTED") > 1)
        release.set()
        assert first.result()["cutoff"] == "cancel"
        assert patient.result()["iterations"] == 3
        assert sum(call.code() == grpc.StatusCode.OK for call in calls) == 2


def test_cancelling_frees_the_worker(server):
    with grpc.insecure_channel(server.address) as channel:
        endless, queued = counting(channel, FOREVER), counting(channel, FOREVER)
        time.sleep(0.2)
        assert queued.cancel() and endless.cancel()
        assert json.loads(counting(channel, 2).result(timeout=10).result_json)["iterations"] == 2


def test_the_best_answer_so_far_comes_before_a_deadline(client):
    result = client.run("count", iterations=FOREVER, timeout=1.5)
    assert result["cutoff"] == "deadline"
    assert 0 < result["iterations"] < FOREVER


def test_no_request_gets_more_time_than_the_limit(client):
    assert client.run("count", iterations=FOREVER)["cutoff"] == "time_limit"
    with pytest.raises(LimitError, match="--max-seconds"):
        client.run("count", seconds=3)


@pytest.mark.parametrize(
    ("kind", "code", "cause"),
    [
        ("raise", "INTERNAL", "KeyError: 'Nightjar'"),
        ("exit", "INTERNAL", "worker process died"),
        ("hang", "DEADLINE_EXCEEDED", "did not stop"),
        ("grow", "RESOURCE_EXHAUSTED", "250 MiB"),
    ],
)
def test_a_faulty_task_fails_once_and_the_server_goes_on(small, client, kind, code, cause):
    since = len(log_of(small))
    with pytest.raises(ServerError, match=cause) as caught:
        client.run("fault", kind=kind, text="Nightjar")
    assert caught.value.code == code
    assert logged(small, since, status=code)["request_id"] in str(caught.value)
    assert client.run("count", iterations=2)["iterations"] == 2
    assert [entry.get("status") for entry in log_of(small)[since:]].count(code) == 1
    assert "Nightjar" not in small.log.read_text()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_taken_port_is_an_error_and_not_a_second_listener(small, host):
    address = small.address.replace("127.0.0.1", host)
    done = mcts("serve", "--listen", address)
    assert done.returncode == 2
    assert f"cannot listen on {address}" in done.stderr


def test_no_server_is_an_error_that_names_the_address(vacant_address):
    done = mcts("count", "--server", vacant_address)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: no answer from {vacant_address}")


def test_sigterm_lets_calls_finish_and_turns_new_ones_away():
    with light_server() as server, Client(server.address) as client, ThreadPoolExecutor() as pool:
        running, release = occupy(pool, client)
        server.process.terminate()
        logged(server, event="draining")
        assert health(server.address) == "NOT_SERVING"
        with grpc.insecure_channel(server.address) as channel:
            assert counting(channel, 1).code() == grpc.StatusCode.UNAVAILABLE
        release.set()
        assert running.result()["cutoff"] == "cancel"
        assert server.process.wait(20) == 0


def test_calls_that_outlast_the_grace_get_their_best_answer_so_far():
    with light_server("--grace-seconds=0.3") as server, Client(server.address) as client:
        result = client.run("count", iterations=FOREVER, watch=lambda _: server.process.terminate())
        assert result["cutoff"] == "shutdown"
        assert server.process.wait(20) == 0


def test_the_server_is_not_healthy_until_it_has_warmed_up(tmp_path):
    gate = tmp_path / "gate"
    (tmp_path / "slow.py").write_text(
        "import os, time\nfrom mcts_server import Task, hookimpl\n"
        f"def warm():\n    while not os.path.exists({str(gate)!r}): time.sleep(0.02)\n"
        "@hookimpl\ndef mcts_tasks(): return {'slow': Task(object, print, warm_up=warm)}\n"
    )
    flags = ["--plugin", tmp_path / "slow.py", "--tasks=slow", "--listen=127.0.0.1:0"]
    settings = {"MCTS_WORKERS": "1", "MCTS_MAX_STREAMS": "0"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MCTS, "serve", *flags], env=settings, **pipes) as process:
        try:
            starting = json.loads(process.stderr.readline())
            assert starting["workers"] == 1
            assert health(starting["address"]) == "NOT_SERVING"
            gate.touch()
            process.stdout.readline()
            assert health(starting["address"]) == "SERVING"
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert process.returncode == 0


def test_a_server_is_healthy_only_while_its_workers_can_warm_up(tmp_path):
    broken, plugin = tmp_path / "broken", tmp_path / "frail.py"
    plugin.write_text(
        "import os\nfrom mcts_server import Task, hookimpl\n"
        f"def warm(): assert not os.path.exists({str(broken)!r}), 'no luck'\n"
        "@hookimpl\ndef mcts_tasks(): return {'frail': Task(object, print, warm_up=warm)}\n"
    )
    flags = f"--plugin={plugin}", "--tasks=frail"
    with light_server(*flags) as server, Client(server.address) as client:
        broken.touch()
        with pytest.raises(ServerError, match="died"):
            client.run("fault", kind="exit")
        eventually(lambda: health(server.address) == "NOT_SERVING")
        with grpc.insecure_channel(server.address) as channel:
            assert counting(channel, 1).code() == grpc.StatusCode.UNAVAILABLE
        with pytest.raises(Error, match=r"frail failed to warm up .*no luck"), light_server(*flags):
            pass
        broken.unlink()
        eventually(lambda: health(server.address) == "SERVING")
        assert client.run("count", iterations=2)["iterations"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process in a native call")
def test_a_worker_in_a_native_call_dies_with_the_front_process(tmp_path):
    with light_server() as server, grpc.insecure_channel(server.address) as channel:
        arguments = json.dumps({"kind": "native", "text": str(tmp_path / "begun")})
        call = stubs(channel)["RunTask"].future(
            RunTaskRequest(task="fault", arguments_json=arguments)
        )
        eventually((tmp_path / "begun").exists)
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
        assert call.code() == grpc.StatusCode.UNAVAILABLE
        eventually(lambda: not any(map(is_alive, children)), seconds=10)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_large_requests_wait_unread_and_their_memory_is_given_back():
    body = RunTaskRequest(
        task="count", arguments_json="{}".ljust(40 * 2**20), options={"iterations": 1}
    )
    with (
        light_server() as server,
        Client(server.address) as client,
        ThreadPoolExecutor() as pool,
        grpc.insecure_channel(server.address, [("grpc.enable_retries", 0)]) as channel,
    ):
        front, data = psutil.Process(server.process.pid), body.SerializeToString()
        _, release = occupy(pool, client)
        send = channel.unary_unary(f"/{SERVICE.full_name}/RunTask")
        calls = [send.future(data) for _ in range(32)]  # 1,280 MiB
        eventually(lambda: front.memory_info().rss > 600 * 2**20)
        time.sleep(1)
        held = front.memory_info().rss
        release.set()
        assert held < limits.QUEUE_BYTES
        codes = {call.code() for call in calls}
        assert (
            grpc.StatusCode.OK in codes <= {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
        )
        eventually(lambda: front.memory_info().rss < 300 * 2**20)


def test_callers_that_send_nothing_do_not_keep_others_out(small, client):
    hold = threading.Event()
    with grpc.insecure_channel(small.address) as channel:
        silent = [stubs(channel)["WatchTask"](iter(hold.wait, True)) for _ in range(20)]
        assert client.run("count", iterations=2, timeout=20)["iterations"] == 2
        assert not any(call.done() for call in silent)
        hold.set()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"workers": 0}, "--workers"),
        ({"max_seconds": float("nan")}, "--max-seconds"),
        ({"listen": "8080"}, "HOST:PORT"),
        ({"listen": "http://localhost:8080"}, "HOST:PORT"),
        ({"listen": "localhost:99999"}, "HOST:PORT"),
        ({"tls_cert": "a.pem"}, "--tls-key"),
        ({"client_ca": "a.pem"}, "needs TLS"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        ServerSettings(**setting)
