from mcts_server.v1 import work_pb2 as _work_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Input(_message.Message):
    __slots__ = ["documents", "field"]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    documents: _containers.RepeatedCompositeFieldContainer[_work_pb2.Document]
    field: str
    def __init__(self, field: _Optional[str] = ..., documents: _Optional[_Iterable[_Union[_work_pb2.Document, _Mapping]]] = ...) -> None: ...

class RunTaskRequest(_message.Message):
    __slots__ = ["arguments_json", "inputs", "options", "task"]
    ARGUMENTS_JSON_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    arguments_json: str
    inputs: _containers.RepeatedCompositeFieldContainer[Input]
    options: _work_pb2.Options
    task: str
    def __init__(self, task: _Optional[str] = ..., arguments_json: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[Input, _Mapping]]] = ..., options: _Optional[_Union[_work_pb2.Options, _Mapping]] = ...) -> None: ...

class RunTaskResponse(_message.Message):
    __slots__ = ["cutoff", "result_json", "versions"]
    class VersionsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CUTOFF_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    cutoff: _work_pb2.Cutoff
    result_json: str
    versions: _containers.ScalarMap[str, str]
    def __init__(self, result_json: _Optional[str] = ..., cutoff: _Optional[_Union[_work_pb2.Cutoff, str]] = ..., versions: _Optional[_Mapping[str, str]] = ...) -> None: ...

class WatchTaskRequest(_message.Message):
    __slots__ = ["start", "stop"]
    START_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    start: RunTaskRequest
    stop: _work_pb2.Stop
    def __init__(self, start: _Optional[_Union[RunTaskRequest, _Mapping]] = ..., stop: _Optional[_Union[_work_pb2.Stop, _Mapping]] = ...) -> None: ...

class WatchTaskResponse(_message.Message):
    __slots__ = ["progress", "result"]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: _work_pb2.Progress
    result: RunTaskResponse
    def __init__(self, progress: _Optional[_Union[_work_pb2.Progress, _Mapping]] = ..., result: _Optional[_Union[RunTaskResponse, _Mapping]] = ...) -> None: ...
