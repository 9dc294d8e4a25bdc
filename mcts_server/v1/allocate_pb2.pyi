from mcts_server.v1 import decide_pb2 as _decide_pb2
from mcts_server.v1 import work_pb2 as _work_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AllocateFiresRequest(_message.Message):
    __slots__ = ["adapter", "dead", "duel", "file", "memory", "plays", "side", "terrain", "weapons"]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    DEAD_FIELD_NUMBER: _ClassVar[int]
    DUEL_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PLAYS_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    WEAPONS_FIELD_NUMBER: _ClassVar[int]
    adapter: str
    dead: _containers.RepeatedScalarFieldContainer[str]
    duel: Duel
    file: _work_pb2.Document
    memory: int
    plays: int
    side: str
    terrain: _work_pb2.Document
    weapons: _work_pb2.Document
    def __init__(self, duel: _Optional[_Union[Duel, _Mapping]] = ..., file: _Optional[_Union[_work_pb2.Document, _Mapping]] = ..., dead: _Optional[_Iterable[str]] = ..., side: _Optional[str] = ..., adapter: _Optional[str] = ..., weapons: _Optional[_Union[_work_pb2.Document, _Mapping]] = ..., memory: _Optional[int] = ..., plays: _Optional[int] = ..., terrain: _Optional[_Union[_work_pb2.Document, _Mapping]] = ...) -> None: ...

class AllocateFiresResponse(_message.Message):
    __slots__ = ["blue", "cutoff", "error", "exact", "names", "notes", "orders", "orders_xml", "plays", "red", "side", "stalemate", "value"]
    class NamesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    BLUE_FIELD_NUMBER: _ClassVar[int]
    CUTOFF_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    ORDERS_FIELD_NUMBER: _ClassVar[int]
    ORDERS_XML_FIELD_NUMBER: _ClassVar[int]
    PLAYS_FIELD_NUMBER: _ClassVar[int]
    RED_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    STALEMATE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    blue: _containers.RepeatedCompositeFieldContainer[Pick]
    cutoff: _work_pb2.Cutoff
    error: float
    exact: bool
    names: _containers.ScalarMap[str, str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    orders: _containers.RepeatedCompositeFieldContainer[_decide_pb2.Order]
    orders_xml: str
    plays: int
    red: _containers.RepeatedCompositeFieldContainer[Pick]
    side: str
    stalemate: float
    value: float
    def __init__(self, value: _Optional[float] = ..., exact: bool = ..., error: _Optional[float] = ..., stalemate: _Optional[float] = ..., plays: _Optional[int] = ..., blue: _Optional[_Iterable[_Union[Pick, _Mapping]]] = ..., red: _Optional[_Iterable[_Union[Pick, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., side: _Optional[str] = ..., orders: _Optional[_Iterable[_Union[_decide_pb2.Order, _Mapping]]] = ..., orders_xml: _Optional[str] = ..., names: _Optional[_Mapping[str, str]] = ..., cutoff: _Optional[_Union[_work_pb2.Cutoff, str]] = ...) -> None: ...

class Choice(_message.Message):
    __slots__ = ["area", "id", "rates"]
    class RatesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    AREA_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    RATES_FIELD_NUMBER: _ClassVar[int]
    area: bool
    id: str
    rates: _containers.ScalarMap[str, float]
    def __init__(self, id: _Optional[str] = ..., rates: _Optional[_Mapping[str, float]] = ..., area: bool = ...) -> None: ...

class Duel(_message.Message):
    __slots__ = ["blue", "red"]
    BLUE_FIELD_NUMBER: _ClassVar[int]
    RED_FIELD_NUMBER: _ClassVar[int]
    blue: _containers.RepeatedCompositeFieldContainer[Unit]
    red: _containers.RepeatedCompositeFieldContainer[Unit]
    def __init__(self, blue: _Optional[_Iterable[_Union[Unit, _Mapping]]] = ..., red: _Optional[_Iterable[_Union[Unit, _Mapping]]] = ...) -> None: ...

class Pick(_message.Message):
    __slots__ = ["choice", "cost", "next_best", "unit"]
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    NEXT_BEST_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    choice: str
    cost: float
    next_best: str
    unit: str
    def __init__(self, unit: _Optional[str] = ..., choice: _Optional[str] = ..., next_best: _Optional[str] = ..., cost: _Optional[float] = ...) -> None: ...

class Unit(_message.Message):
    __slots__ = ["choices", "id", "strength"]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    choices: _containers.RepeatedCompositeFieldContainer[Choice]
    id: str
    strength: int
    def __init__(self, id: _Optional[str] = ..., choices: _Optional[_Iterable[_Union[Choice, _Mapping]]] = ..., strength: _Optional[int] = ...) -> None: ...
