import os
import shutil
import socket
import subprocess

import pytest

from mcts_server import Client
from mcts_server.service.launch import local_server
from tests.service.harness import PLUGIN, TOKEN, light_server


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("MCTS_") and name != "MCTS_TEST_DATA":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture(scope="session")
def server(records):
    """A server with one worker, and room for twelve streams."""
    tasks = [f"--tasks={name}" for name in ("decide", "allocate", "compare", "count", "echo")]
    flags = ["--plugin", PLUGIN, "--workers=1", "--max-streams=12", f"--records={records}"]
    with local_server(*flags, *tasks) as running:
        yield running


@pytest.fixture
def client(server):
    with Client(server.address) as connected:
        yield connected


@pytest.fixture
def vacant_address():
    """A loopback port that the test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """An authority, a server and a client that it has certified, a stranger, and a token."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("keys")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    for name, more in {"ca": [], "stranger": [], "server": signed, "client": signed}.items():
        new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(
            ["openssl", *new, *files, *more], cwd=folder, check=True, capture_output=True
        )
    (folder / "tokens").write_bytes(f"\ufeffan-older-token-still-valid\r\n{TOKEN}\r\n".encode())
    return folder


@pytest.fixture(scope="session")
def guarded(keys):
    """A server that asks for TLS, a client certificate and a token."""
    files = {"tls-cert": "server.pem", "tls-key": "server.key", "client-ca": "ca.pem"}
    flags = [f"--{flag}={keys / file}" for flag, file in files.items()]
    with light_server(*flags, f"--token-file={keys / 'tokens'}") as running:
        yield running


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup` these tests share one process, so each server starts once."""
    for item in items:
        if item.path.parent.name == "service":
            item.add_marker(pytest.mark.xdist_group("service"))
