"""A worker process: it warms up, then serves the calls that reach it on its pipes."""

import gc
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from mcts_server.errors import Error
from mcts_server.native import compile_listeners
from mcts_server.service import handlers
from mcts_server.service.calls import Call, read_frame
from mcts_server.service.frames import Done, Start, write_frame
from mcts_server.service.logs import configure_logging, log, whereabouts
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import status_of

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    STOP_SIGNALS.append(signal.SIGBREAK)  # there, no other process can send SIGTERM


def work(pipes: Sequence[socket.socket], settings: ServerSettings, streams: bool) -> None:
    """The life of a worker, which ends with that of the server."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a whole group gets it, but we must drain
    configure_logging()
    compile_listeners.append(_announce_compilation)
    try:
        handlers.warm_up(settings, streams)
    except Error as error:
        write_frame(Done("UNAVAILABLE", str(error)), pipes[0].sendall)
        return
    gc.freeze()  # or each full collection would walk all that the compiler has loaded
    write_frame(Done("OK"), pipes[0].sendall)
    for pipe in pipes[:-1]:  # each gets its thread when it is first needed, and they are in order
        pipe.recv(1, socket.MSG_PEEK)
        threading.Thread(target=_serve, args=(pipe, settings)).start()
    _serve(pipes[-1], settings)


@cache
def _announce_compilation() -> None:
    log.info("compiling", note="this happens once; later starts take seconds")


def _serve(pipe: socket.socket, settings: ServerSettings) -> None:
    with pipe, suppress(ConnectionError):
        while True:
            if isinstance(start := read_frame(pipe), Start):  # any other is late for its call
                write_frame(_answer(Call(pipe, start, settings)), pipe.sendall)
            del start  # its message may be large


def _answer(call: Call) -> Done:
    try:
        message = handlers.HANDLERS[call.method](call).SerializeToString()
    except Exception as error:
        code, detail, call.facts["error"] = status_of(error)
        if code == "INTERNAL":
            call.facts["traceback"] = whereabouts(error)
        return Done(code, detail, call.facts)
    return Done("OK", "", call.facts, message)
