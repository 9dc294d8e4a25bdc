"""A worker process: it warms up, then serves the calls that reach it on its lanes."""

import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path

from mcts_server.native import compile_listeners
from mcts_server.registry import registry
from mcts_server.service import handlers
from mcts_server.service.calls import Call, read_frame
from mcts_server.service.frames import Done, Start, write_frame
from mcts_server.service.logs import configure_logging, log, whereabouts
from mcts_server.service.settings import Settings
from mcts_server.service.status import status_of


def work(
    lanes: Sequence[socket.socket], settings: Settings, plugins: Sequence[Path], streams: bool
) -> None:
    """The life of a worker, which ends with that of the server."""
    for number in (signal.SIGINT, signal.SIGTERM):  # a whole group gets these, but we must drain
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    configure_logging()
    compile_listeners.append(_announce_compilation)
    for plugin in plugins:
        registry().load_file(plugin)
    handlers.warm_up(settings, streams)
    write_frame(Done("OK"), lanes[0].sendall)
    unused = list(lanes)
    while len(unused) > 1:  # a lane gets its thread when it is first needed
        for lane in wait(unused)[:1]:
            assert isinstance(lane, socket.socket)
            unused.remove(lane)
            threading.Thread(target=_serve, args=(lane, settings)).start()
    _serve(unused[0], settings)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


@cache
def _announce_compilation() -> None:
    log.info("compiling", note="this happens once; later starts take seconds")


def _serve(lane: socket.socket, settings: Settings) -> None:
    with lane, suppress(ConnectionError):
        while True:
            if isinstance(start := read_frame(lane), Start):  # any other is late for its call
                write_frame(_answer(Call(lane, start, settings)), lane.sendall)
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
