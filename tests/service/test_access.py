"""TLS, certificates and tokens. Other hosts are only ever named to functions that open nothing."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from mcts_server import Client
from mcts_server.errors import InputError
from mcts_server.service import access
from mcts_server.service import server as front
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import ServerError
from tests.service.harness import TOKEN, light_server, logged, mcts

TLS = {"tls_cert": "server.pem", "tls_key": "server.key"}


def credentials(keys):
    return {"ca": keys / "ca.pem", "cert": keys / "client.pem", "key": keys / "client.key"}


def outcome(address, **given):
    with Client(address, **given) as client:
        try:
            return client.run("count", iterations=2)["iterations"]
        except ServerError as error:
            return error.code


def test_only_a_client_with_every_credential_is_served(guarded, keys):
    full = credentials(keys) | {"token": TOKEN}
    cases = [
        (full, 2),
        (full | {"token": "an-older-token-still-valid"}, 2),
        (full | {"token": None}, "UNAUTHENTICATED"),
        (full | {"token": TOKEN + "x"}, "UNAUTHENTICATED"),
        (full | {"cert": None, "key": None}, "UNAVAILABLE"),
        (full | {"cert": keys / "stranger.pem", "key": keys / "stranger.key"}, "UNAVAILABLE"),
        (full | {"ca": keys / "stranger.pem"}, "UNAVAILABLE"),
        ({"token": TOKEN}, "UNAVAILABLE"),
    ]
    with ThreadPoolExecutor(len(cases)) as pool:
        outcomes = list(pool.map(lambda case: outcome(guarded.address, **case[0]), cases))
    assert outcomes == [expected for _, expected in cases]
    logged(guarded, status="UNAUTHENTICATED")
    assert TOKEN not in guarded.log.read_text()


def test_a_command_takes_its_credentials_from_the_environment(guarded, keys):
    names = {"MCTS_CA": "ca.pem", "MCTS_CLIENT_CERT": "client.pem", "MCTS_CLIENT_KEY": "client.key"}
    files = {name: str(keys / file) for name, file in names.items()}
    done = mcts("count", "--iterations=2", MCTS_SERVER=guarded.address, MCTS_TOKEN=TOKEN, **files)
    assert json.loads(done.stdout)["iterations"] == 2
    logged(guarded, method="WatchTask", status="OK")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_may_be_saved_by_notepad_or_powershell(tmp_path, encoding):
    (file := tmp_path / "tokens").write_bytes(f"{TOKEN}\r\n".encode(encoding))
    assert access.admitted_headers(ServerSettings(token_file=str(file))) == [f"Bearer {TOKEN}"]


def test_health_needs_no_token_but_reflection_does(keys):
    with (
        light_server(f"--token-file={keys / 'tokens'}") as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(channel).get_services()
        assert outcome(server.address, token=TOKEN) == 2


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "server.invalid", "127.0.0.1.invalid"])
@pytest.mark.parametrize(("guards", "tokens"), [({}, False), ({}, True), (TLS, False)])
def test_beyond_loopback_needs_tls_and_authentication(host, guards, tokens):
    with pytest.raises(InputError, match="--insecure"):
        access.check_exposure(ServerSettings(listen=f"{host}:0", **guards), tokens)


@pytest.mark.parametrize(
    ("host", "guards", "tokens", "refused"),
    [
        ("127.0.0.2", {}, False, False),
        ("[::1]", {}, False, False),
        ("LocalHost", {}, False, False),
        ("server.invalid", TLS, True, False),
        ("server.invalid", TLS | {"client_ca": "ca.pem"}, False, False),
        ("server.invalid", {"insecure": True}, False, False),
        ("server.invalid", {}, False, True),
    ],
)
def test_serve_checks_before_it_listens(monkeypatch, host, guards, tokens, refused):
    started = []

    class FrontThatNeverListens:
        def __init__(self, settings):
            started.append(settings)

        async def run(self, headers, ready):
            pass

    monkeypatch.setattr(front, "_Front", FrontThatNeverListens)
    monkeypatch.setattr(front, "configure_logging", lambda: None)
    if tokens:
        monkeypatch.setenv("MCTS_TOKEN", TOKEN)
    with pytest.raises(InputError) if refused else nullcontext():
        front.serve(ServerSettings(listen=f"{host}:0", **guards), print)
    assert len(started) == (not refused)


def test_a_token_leaves_the_machine_only_under_tls():
    assert access.client_credentials("server.invalid", TOKEN, None, None, None) is not None
    assert access.client_credentials("localhost", TOKEN, None, None, None) is None


@pytest.mark.parametrize("token", ["", "  ", "short"])
def test_an_empty_or_weak_token_is_refused_rather_than_ignored(monkeypatch, token):
    monkeypatch.setenv("MCTS_TOKEN", token)
    with pytest.raises(InputError, match="16 characters"):
        access.admitted_headers(ServerSettings())


def test_a_wrong_key_or_authority_is_named(keys):
    files = {"tls_cert": str(keys / "server.pem"), "tls_key": str(keys / "client.key")}
    with pytest.raises(InputError, match=r"client\.key must be"):
        access.server_credentials(ServerSettings(**files))
    with pytest.raises(InputError, match="tokens: not a PEM certificate"):
        access.client_credentials("localhost", None, str(keys / "tokens"), None, None)
