"""How a server is set up. Each setting is a flag of `mcts serve`, and an environment variable."""

import ipaddress
import math
from dataclasses import dataclass, field
from typing import Any

from mcts_server import limits
from mcts_server.errors import InputError, LimitError
from mcts_server.options import Options
from mcts_server.processes import cores

DEFAULT_ADDRESS = "127.0.0.1:50051"


def host_and_port(address: str) -> tuple[str, int]:
    """The two parts of `HOST:PORT`."""
    host, _, port = address.strip().rpartition(":")
    plain = host and not set(host) & set("/ ") and (":" not in host or host[0] + host[-1] == "[]")
    if not (plain and port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 2**16):
        raise InputError(f"an address is HOST:PORT, such as {DEFAULT_ADDRESS}, not {address!r}")
    return host, int(port)


def is_loopback(host: str) -> bool:
    """Whether a host is this machine for certain, whatever a name server may say."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _flag(default: Any, metavar: str | None, text: str, least: float | None = None) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": text, "least": least})


@dataclass(frozen=True)
class ServerSettings:
    """The settings of a server."""

    listen: str = _flag(DEFAULT_ADDRESS, "HOST:PORT", "Where to listen. Port 0 picks a free one.")
    workers: int = _flag(cores(), "N", "Processes that run tasks.", 1)
    tasks: tuple[str, ...] = _flag((), "NAME", "Serve only this task. May be repeated.")
    records: str | None = _flag(None, "DIR", "Keep a record of each answered request here.")

    tls_cert: str | None = _flag(None, "FILE", "The server's certificate chain, as PEM.")
    tls_key: str | None = _flag(None, "FILE", "The server's private key, as PEM.")
    client_ca: str | None = _flag(None, "FILE", "Admit only clients certified by this authority.")
    token_file: str | None = _flag(None, "FILE", "Admit only these bearer tokens, one a line.")
    insecure: bool = _flag(False, None, "Listen beyond loopback without TLS and authentication.")

    max_queue: int = _flag(limits.QUEUE, "N", "Requests that may wait for a worker.", 0)
    max_streams: int = _flag(limits.STREAMS, "N", "Search streams open at once.", 0)
    max_iterations: int = _flag(limits.SERVED_ITERATIONS, "N", "Iterations of one search.", 1)
    max_threads: int = _flag(limits.SERVED_THREADS, "N", "Threads of one search.", 1)
    max_seconds: float = _flag(limits.TASK_SECONDS, "S", "Work on one task.", 0.001)
    max_stream_seconds: float = _flag(limits.STREAM_SECONDS, "S", "Life of one stream.", 0.001)
    max_idle_seconds: float = _flag(limits.IDLE_SECONDS, "S", "Silence of a simulator.", 0.001)
    max_memory_mib: int = _flag(limits.WORKER_MIB, "N", "Memory of one worker process.", 1)
    grace_seconds: float = _flag(
        20.0, "S", "Time to finish after SIGTERM, and for a worker to stop when told.", 0.001
    )

    def __post_init__(self) -> None:
        for name, about in self.__dataclass_fields__.items():
            least, value = about.metadata["least"], getattr(self, name)
            if least is not None and not least <= value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be {least} or more, not {value}")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("TLS needs both --tls-cert and --tls-key")
        if self.client_ca and not self.tls_cert:
            raise InputError("--client-ca needs TLS: give --tls-cert and --tls-key too")
        host_and_port(self.listen)

    def check_budget(self, options: Options, *, stream: bool = False) -> None:
        """Refuse a search that asks for more than this server gives."""
        for name in ("iterations", "threads", "seconds"):
            limit = "max_stream_seconds" if stream and name == "seconds" else f"max_{name}"
            asked, most = getattr(options, name), getattr(self, limit)
            if asked is not None and asked > most:
                flag = f"--{limit.replace('_', '-')}"
                raise LimitError(f"{name} is {asked:,}, and this server allows {most:,} ({flag})")
