"""The RPCs, as a worker runs them. Each takes a `Call` and returns its last message."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.errors import Error
from mcts_server.lending.transcripts import Transcriber
from mcts_server.options import Progress
from mcts_server.records import Record, current_versions, write_record
from mcts_server.requests import RequestFields, assemble
from mcts_server.service import goals, messages, stream, task_messages
from mcts_server.service.calls import Call
from mcts_server.service.logs import log
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import ServerError
from mcts_server.tasks import LENT_SEARCH, Result, load_task, task_names
from mcts_server.v1 import allocate_pb2, decide_pb2, search_pb2, task_pb2
from mcts_server.validation import check_limit, check_names

_CUT_SHORT = {
    "cancel": ("the call was stopped", "CANCELLED"),
    "deadline": ("the deadline came", "DEADLINE_EXCEEDED"),
    "time_limit": ("the server's limit on time was reached", "DEADLINE_EXCEEDED"),
    "shutdown": ("the server shut down", "UNAVAILABLE"),
}


def warm_up(settings: ServerSettings, streams: bool) -> None:
    """Compile or load all that calls will need, or raise an `Error` that says what could not be."""
    current_versions()
    for name in [LENT_SEARCH] if streams else settings.tasks or _loadable_tasks():
        try:
            if warm := goals.warm_up if streams else load_task(name).warm_up:
                warm()
        except Exception as error:
            way_out = "--max-streams 0" if streams else "--tasks"
            raise Error(
                f"{name} failed to warm up ({type(error).__name__}: {error}). "
                f"Mend it, or leave it out with {way_out}"
            ) from error


def _loadable_tasks() -> Iterator[str]:
    """A broken plugin is reported, and the rest still work."""
    for name in task_names():
        try:
            load_task(name)
        except Error as error:
            log.warning("task failed to load", task=name, cause=str(error))
        else:
            yield name


def _perform(call: Call, name: str, parts: RequestFields) -> Result:
    check_names("task", [name], call.settings.tasks or task_names())
    call.facts["task"] = name
    check_limit("documents", sum(map(len, parts.documents.values())), limits.REQUEST_FILES)
    if parts.options:
        call.settings.check_budget(parts.options)
    task = load_task(name)
    request = assemble(task, parts)
    result = _answer(call, partial(task.run, request, call.watch))
    _keep(call, Record(name, request, result))
    return result


def _answer(call: Call, work: Callable[[], Result]) -> Result:
    try:
        result = work()
    except Error as error:
        if call.cutoff is None or isinstance(error, ServerError):
            raise
        call.require_caller()
        cause, code = _CUT_SHORT[call.cutoff]
        raise ServerError(f"{cause} before there was an answer: {error}", code) from error
    call.require_caller()
    call.facts |= {key: result[key] for key in ("iterations", "seed") if key in result}
    return result


def _keep(call: Call, record: Record) -> None:
    """Save a record if the server keeps them. A full disk must not cost the caller an answer."""
    if call.settings.records:
        name = f"{datetime.now(UTC):%Y-%m-%d/%H%M%S}-{call.request_id}.json"
        try:
            write_record(Path(call.settings.records, name), record)
            call.facts["record"] = name
        except Error as error:
            log.error("record lost", request_id=call.request_id, cause=str(error))


def _decide(call: Call) -> Any:
    parts = task_messages.decide_parts(decide_pb2.DecideRequest.FromString(call.message))
    return task_messages.decide_response(_perform(call, "decide", parts), call.cutoff)


def _allocate_fires(call: Call) -> Any:
    parts = task_messages.allocate_parts(allocate_pb2.AllocateFiresRequest.FromString(call.message))
    return task_messages.allocate_response(_perform(call, "allocate", parts), call.cutoff)


def _task(call: Call, request: Any) -> Any:
    result = _perform(call, request.task, messages.to_parts(request))
    return task_pb2.RunTaskResponse(
        result_json=json.dumps(result, allow_nan=False),
        cutoff=messages.from_cutoff(call.cutoff),
        versions=current_versions(),
    )


def _run_task(call: Call) -> Any:
    return _task(call, task_pb2.RunTaskRequest.FromString(call.message))


def _watch_task(call: Call) -> Any:
    def report(progress: Progress) -> Any:
        return task_pb2.WatchTaskResponse(progress=messages.from_progress(progress))

    request = call.stream(task_pb2.WatchTaskRequest, report)
    return task_pb2.WatchTaskResponse(result=_task(call, request))


def _search(call: Call) -> Any:
    def report(progress: Progress) -> Any:
        return search_pb2.SearchResponse(progress=messages.from_progress(progress))

    start = call.stream(search_pb2.SearchRequest, report)
    request = stream.to_request(start)
    call.settings.check_budget(request.options, stream=True)
    call.facts["goal"] = request.goal
    remote = stream.RemoteLender(call, start, request)
    lender = Transcriber(remote) if call.settings.records else remote
    result = _answer(call, partial(goals.perform, lender, request, call.watch))
    if isinstance(lender, Transcriber):
        _keep(call, Record(LENT_SEARCH, replace(request, transcript=lender.transcript()), result))
    return remote.last_message(result)


HANDLERS: dict[str, Callable[[Call], Any]] = {
    "Decide": _decide,
    "AllocateFires": _allocate_fires,
    "Search": _search,
    "RunTask": _run_task,
    "WatchTask": _watch_task,
}
