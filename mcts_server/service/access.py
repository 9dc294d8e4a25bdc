"""Who may call: TLS, client certificates and bearer tokens, for the server and the client."""

import hmac
import json
import os
import re
import ssl
from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from mcts_server.errors import InputError
from mcts_server.files import read_bytes
from mcts_server.service.settings import ServerSettings, host_and_port, is_loopback

_SECRET_BYTES = 2**22
_SHORTEST_TOKEN = 16


def bearer(token: str, source: str) -> str:
    """The `authorization` header that carries a token."""
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InputError(f"{source}: a token is made of ASCII letters, digits and punctuation")
    return f"Bearer {token.strip()}"


def admitted_headers(settings: ServerSettings) -> list[str]:
    """The `authorization` headers that a server accepts. With none, it asks for none."""
    if settings.token_file:
        source = settings.token_file
        data = read_bytes(source, _SECRET_BYTES)  # PowerShell's `>` writes UTF-16
        tokens = data.decode(json.detect_encoding(data), "replace").split()
    elif "MCTS_TOKEN" in os.environ:
        source, tokens = "MCTS_TOKEN", os.environ["MCTS_TOKEN"].split()
    else:
        return []
    if not tokens or min(map(len, tokens)) < _SHORTEST_TOKEN:
        raise InputError(
            f"{source}: a token needs {_SHORTEST_TOKEN} characters or more. "
            "Make one with `openssl rand -hex 32`."
        )
    return [bearer(token, source) for token in tokens]


def check_exposure(settings: ServerSettings, has_tokens: bool) -> None:
    """Refuse to be reached from other machines by just anyone, or in the clear."""
    guarded = settings.tls_cert and (settings.client_ca or has_tokens)
    if not (guarded or settings.insecure or is_loopback(host_and_port(settings.listen)[0])):
        raise InputError(
            f"{settings.listen} can be reached from other machines. Give --tls-cert and --tls-key, "
            "with --client-ca or --token-file; or --insecure on a network that you trust."
        )


def _identity(cert: str, key: str) -> tuple[bytes, bytes]:
    """A key and its certificate chain, checked here since gRPC would not say what is wrong."""
    pair = read_bytes(key, _SECRET_BYTES), read_bytes(cert, _SECRET_BYTES)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise InputError(
            f"{cert} and {key} must be a PEM certificate and its own unencrypted private key"
        ) from None
    return pair


def _authority(path: str | None) -> bytes | None:
    if not path:
        return None
    pem = read_bytes(path, _SECRET_BYTES)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise InputError(f"{path}: not a PEM certificate") from None
    return pem


def server_credentials(settings: ServerSettings) -> grpc.ServerCredentials | None:
    """What a server needs for TLS, if it is to use it."""
    if not (settings.tls_cert and settings.tls_key):
        return None
    return grpc.ssl_server_credentials(
        [_identity(settings.tls_cert, settings.tls_key)],
        root_certificates=_authority(settings.client_ca),
        require_client_auth=bool(settings.client_ca),
    )


def client_credentials(
    host: str, token: str | None, ca: str | None, cert: str | None, key: str | None
) -> grpc.ChannelCredentials | None:
    """What a client needs for TLS, if it is to use it. A token never leaves a machine without."""
    if bool(cert) != bool(key):
        raise InputError("a client certificate and its key go together: give both")
    if not (ca or cert or (token and not is_loopback(host))):
        return None
    identity = _identity(cert, key) if cert and key else (None, None)
    return grpc.ssl_channel_credentials(_authority(ca), *identity)


class TokenCheck(grpc.aio.ServerInterceptor):
    """Turns away a call without a valid token, before its message is read.

    Health checks are exempt, since probes cannot carry one.
    """

    def __init__(self, headers: list[str], refuse: Callable[..., Awaitable[None]]) -> None:
        self._headers = [header.encode() for header in headers]
        self._refusal = grpc.stream_stream_rpc_method_handler(refuse)

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        given = dict(handler_call_details.invocation_metadata).get("authorization", "").encode()
        if handler_call_details.method.startswith("/grpc.health.v1.Health/") or any(
            hmac.compare_digest(given, header) for header in self._headers
        ):
            return await continuation(handler_call_details)
        return self._refusal
