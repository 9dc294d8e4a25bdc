"""The one place where exceptions become status codes, and status codes exceptions."""

import grpc
from google.protobuf.message import DecodeError

from mcts_server.errors import Error, InputError, LimitError, SimulatorError

_CODES: dict[type[Error], str] = {  # the first that fits
    LimitError: "INVALID_ARGUMENT",
    InputError: "INVALID_ARGUMENT",
    SimulatorError: "ABORTED",
    Error: "FAILED_PRECONDITION",
}
_LONGEST_DETAIL = 1500  # bytes: gRPC drops a status near 8 KB, after escaping may have tripled it

KIND = "mcts-error"
REQUEST_ID = "x-request-id"
PUSHBACK = "grpc-retry-pushback-ms"


class ServerError(Error):
    """A call failed for a reason other than its input. `code` names the gRPC status."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code


def status_of(error: Exception) -> tuple[str, str, str]:
    """The code and detail that report an exception, and the name of its kind."""
    code, detail, name = "INTERNAL", f"{type(error).__name__}: {error}", type(error).__name__
    if isinstance(error, ServerError):
        code, detail = error.code, str(error)
    elif isinstance(error, DecodeError):
        code, detail = "INVALID_ARGUMENT", f"the message does not follow the protocol: {error}"
    elif isinstance(error, MemoryError):
        code, detail = "RESOURCE_EXHAUSTED", "the server has too little memory for this request"
    elif kind := next((kind for kind in _CODES if isinstance(error, kind)), None):
        code, detail, name = _CODES[kind], str(error), kind.__name__
    encoded = detail.encode(errors="replace")
    more = "..." if len(encoded) > _LONGEST_DETAIL else ""
    return code, encoded[:_LONGEST_DETAIL].decode(errors="ignore") + more, name


def error_of(failure: grpc.RpcError, address: str) -> Error:
    """The exception for a failed call: the one that the same work raises in-process, if any."""
    code, detail = failure.code().name, failure.details()
    trailers = dict(failure.trailing_metadata() or ())
    for kind in _CODES:
        if trailers.get(KIND) == kind.__name__:
            return kind(detail)
    if REQUEST_ID in trailers:
        return ServerError(f"{address}: {detail} (request {trailers[REQUEST_ID]})", code)
    if code == "UNAVAILABLE":
        return ServerError(
            f"no answer from {address}. Check that `mcts serve` is running there, and that both "
            f"sides agree on TLS and certificates. ({detail})",
            code,
        )
    return ServerError(f"{address}: {detail}", code)
