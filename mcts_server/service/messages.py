"""Plain objects to protobuf messages and back, for what all calls share."""

import json
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from mcts_server.errors import InputError
from mcts_server.options import Options, Progress
from mcts_server.requests import RequestFields, parse_json
from mcts_server.tasks import Document
from mcts_server.v1 import service_pb2, task_pb2, work_pb2

SERVICE = service_pb2.DESCRIPTOR.services_by_name["DecisionService"]


def stubs(channel: Any) -> dict[str, Any]:
    """A callable for each RPC, by name."""
    return {
        method.name: (channel.stream_stream if method.client_streaming else channel.unary_unary)(
            f"/{SERVICE.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        for method in SERVICE.methods
    }


def present(message: Any) -> dict[str, Any]:
    """The fields of a message that are set."""
    return {field.name: value for field, value in message.ListFields()}


def to_options(message: Any) -> Options:
    return Options(**present(message))


def from_options(options: Options | None) -> Any:
    if options and not isinstance(options.algorithm, str):
        raise InputError("a server runs only the algorithms that have names")
    return options and work_pb2.Options(**vars(options))


def to_document(message: Any, field: str) -> Document:
    return Document(message.name or field, message.data)


def from_document(document: Document) -> Any:
    name = document.name.encode(errors="replace").decode()  # a path need not be valid Unicode
    return work_pb2.Document(name=name, data=document.data)


def to_progress(message: Any) -> Progress:
    return Progress(message.done, message.fraction, message.seconds)


def from_progress(progress: Progress) -> Any:
    return work_pb2.Progress(**vars(progress), seconds_left=progress.seconds_left)


def to_cutoff(value: int) -> str | None:
    return work_pb2.Cutoff.Name(value).removeprefix("CUTOFF_").lower() if value else None


def from_cutoff(reason: str | None) -> str:
    return f"CUTOFF_{(reason or 'unspecified').upper()}"


def to_parts(message: Any) -> RequestFields:
    arguments = parse_json(message.arguments_json or "{}", "arguments_json")
    if not isinstance(arguments, dict):
        raise InputError("arguments_json must be a JSON object")
    documents: dict[str, list[Document]] = {}
    for given in message.inputs:
        found = documents.setdefault(given.field, [])
        found += [to_document(document, given.field) for document in given.documents]
    options = to_options(message.options) if message.HasField("options") else None
    return RequestFields(arguments, documents, options)


def from_parts(task: str, parts: RequestFields) -> Any:
    try:
        arguments = json.dumps(parts.arguments)
    except TypeError as error:
        raise InputError(f"the arguments of a task must be JSON values: {error}") from None
    return task_pb2.RunTaskRequest(
        task=task,
        arguments_json=arguments,
        inputs=[
            task_pb2.Input(field=field, documents=map(from_document, documents))
            for field, documents in parts.documents.items()
        ],
        options=from_options(parts.options),
    )
