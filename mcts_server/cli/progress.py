"""A progress bar on stderr, and a Ctrl-C that keeps the work done so far."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mcts_server.options import Progress, Watch
from mcts_server.terminal import console

_QUIET_SECONDS = 0.5  # quicker work shows no bar


@contextmanager
def progress_bar(
    label: str, *, best_so_far: bool = True, ending: str = "with the result so far"
) -> Iterator[Watch]:
    """A `Watch` that draws a bar on a terminal.

    After Ctrl-C it returns true, so that the work ends with its best answer so far. A second Ctrl-C
    aborts, as does the first without `best_so_far`.
    """
    interrupted = False
    bar: Any = None

    def draw() -> None:
        nonlocal bar
        drawn = _bar()
        drawn.add_task(label, total=None, status="starting")
        bar = stack.enter_context(drawn)

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        os.write(2, f"\nInterrupted: ending {ending}. Ctrl-C again aborts.\n".encode())
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def watch(progress: Progress) -> bool:
        if bar is not None:
            left = progress.seconds_left
            status = f"{progress.done:,}" + ("" if left is None else f", {left:.0f} s left")
            bar.update(bar.task_ids[0], total=1, completed=progress.fraction, status=status)
        return interrupted

    with ExitStack() as stack:
        if best_so_far and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, interrupt))
        timer = threading.Timer(_QUIET_SECONDS, draw)  # the work may long be compiling, and silent
        if sys.stderr.isatty():
            timer.start()
        try:
            yield watch
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()


@contextmanager
def aborted_by_sigterm() -> Iterator[None]:
    """SIGTERM aborts as Ctrl-C does, so that a lent program is ended and its folder removed."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def _bar() -> Any:
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[status]}"),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
