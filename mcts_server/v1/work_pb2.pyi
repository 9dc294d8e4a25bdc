from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

CUTOFF_CANCEL: Cutoff
CUTOFF_DEADLINE: Cutoff
CUTOFF_SHUTDOWN: Cutoff
CUTOFF_TIME_LIMIT: Cutoff
CUTOFF_UNSPECIFIED: Cutoff
DESCRIPTOR: _descriptor.FileDescriptor

class Document(_message.Message):
    __slots__ = ["data", "name"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    def __init__(self, name: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ["algorithm", "bias", "exploration", "iterations", "k", "lookahead", "max_nodes", "prune", "seconds", "seed", "stop_early", "threads"]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    BIAS_FIELD_NUMBER: _ClassVar[int]
    EXPLORATION_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    LOOKAHEAD_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    PRUNE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STOP_EARLY_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    algorithm: str
    bias: float
    exploration: float
    iterations: int
    k: int
    lookahead: int
    max_nodes: int
    prune: int
    seconds: float
    seed: int
    stop_early: bool
    threads: int
    def __init__(self, algorithm: _Optional[str] = ..., iterations: _Optional[int] = ..., seconds: _Optional[float] = ..., max_nodes: _Optional[int] = ..., seed: _Optional[int] = ..., threads: _Optional[int] = ..., exploration: _Optional[float] = ..., k: _Optional[int] = ..., prune: _Optional[int] = ..., bias: _Optional[float] = ..., lookahead: _Optional[int] = ..., stop_early: bool = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ["done", "fraction", "seconds", "seconds_left"]
    DONE_FIELD_NUMBER: _ClassVar[int]
    FRACTION_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_LEFT_FIELD_NUMBER: _ClassVar[int]
    done: int
    fraction: float
    seconds: float
    seconds_left: float
    def __init__(self, done: _Optional[int] = ..., fraction: _Optional[float] = ..., seconds: _Optional[float] = ..., seconds_left: _Optional[float] = ...) -> None: ...

class Stop(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Cutoff(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
