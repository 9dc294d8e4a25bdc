from mcts_server.v1 import work_pb2 as _work_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Area(_message.Message):
    __slots__ = ["radius", "weight", "x", "y"]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    radius: float
    weight: float
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., radius: _Optional[float] = ..., weight: _Optional[float] = ...) -> None: ...

class DecideRequest(_message.Message):
    __slots__ = ["adapter", "assume", "horizon", "intent", "leaf_value", "options", "orders", "replications", "sampler", "scenario", "side", "terrain", "weapons"]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    ASSUME_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    LEAF_VALUE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ORDERS_FIELD_NUMBER: _ClassVar[int]
    REPLICATIONS_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    WEAPONS_FIELD_NUMBER: _ClassVar[int]
    adapter: str
    assume: str
    horizon: float
    intent: Intent
    leaf_value: bool
    options: _work_pb2.Options
    orders: str
    replications: int
    sampler: str
    scenario: _work_pb2.Document
    side: str
    terrain: _work_pb2.Document
    weapons: _work_pb2.Document
    def __init__(self, scenario: _Optional[_Union[_work_pb2.Document, _Mapping]] = ..., side: _Optional[str] = ..., options: _Optional[_Union[_work_pb2.Options, _Mapping]] = ..., weapons: _Optional[_Union[_work_pb2.Document, _Mapping]] = ..., adapter: _Optional[str] = ..., sampler: _Optional[str] = ..., intent: _Optional[_Union[Intent, _Mapping]] = ..., horizon: _Optional[float] = ..., leaf_value: bool = ..., replications: _Optional[int] = ..., terrain: _Optional[_Union[_work_pb2.Document, _Mapping]] = ..., orders: _Optional[str] = ..., assume: _Optional[str] = ...) -> None: ...

class DecideResponse(_message.Message):
    __slots__ = ["adapter", "against", "algorithm", "asking_again", "assume", "carry_on", "cutoff", "default_measures", "gain", "groups", "horizon", "iterations", "measures", "names", "notes", "options", "orders", "orders_xml", "seconds", "seed", "side", "value", "weapons_table"]
    class AgainstEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Interval
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Interval, _Mapping]] = ...) -> None: ...
    class DefaultMeasuresEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Interval
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Interval, _Mapping]] = ...) -> None: ...
    class MeasuresEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Interval
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Interval, _Mapping]] = ...) -> None: ...
    class NamesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    AGAINST_FIELD_NUMBER: _ClassVar[int]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    ASKING_AGAIN_FIELD_NUMBER: _ClassVar[int]
    ASSUME_FIELD_NUMBER: _ClassVar[int]
    CARRY_ON_FIELD_NUMBER: _ClassVar[int]
    CUTOFF_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_MEASURES_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ORDERS_FIELD_NUMBER: _ClassVar[int]
    ORDERS_XML_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    WEAPONS_TABLE_FIELD_NUMBER: _ClassVar[int]
    adapter: str
    against: _containers.MessageMap[str, Interval]
    algorithm: str
    asking_again: Interval
    assume: str
    carry_on: _containers.RepeatedScalarFieldContainer[str]
    cutoff: _work_pb2.Cutoff
    default_measures: _containers.MessageMap[str, Interval]
    gain: Gain
    groups: _containers.RepeatedCompositeFieldContainer[GroupOrder]
    horizon: float
    iterations: int
    measures: _containers.MessageMap[str, Interval]
    names: _containers.ScalarMap[str, str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    options: _containers.RepeatedCompositeFieldContainer[OrderOption]
    orders: _containers.RepeatedCompositeFieldContainer[Order]
    orders_xml: str
    seconds: float
    seed: int
    side: str
    value: float
    weapons_table: str
    def __init__(self, side: _Optional[str] = ..., orders: _Optional[_Iterable[_Union[Order, _Mapping]]] = ..., orders_xml: _Optional[str] = ..., carry_on: _Optional[_Iterable[str]] = ..., value: _Optional[float] = ..., gain: _Optional[_Union[Gain, _Mapping]] = ..., options: _Optional[_Iterable[_Union[OrderOption, _Mapping]]] = ..., names: _Optional[_Mapping[str, str]] = ..., horizon: _Optional[float] = ..., weapons_table: _Optional[str] = ..., adapter: _Optional[str] = ..., algorithm: _Optional[str] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ..., seconds: _Optional[float] = ..., cutoff: _Optional[_Union[_work_pb2.Cutoff, str]] = ..., groups: _Optional[_Iterable[_Union[GroupOrder, _Mapping]]] = ..., asking_again: _Optional[_Union[Interval, _Mapping]] = ..., against: _Optional[_Mapping[str, Interval]] = ..., measures: _Optional[_Mapping[str, Interval]] = ..., default_measures: _Optional[_Mapping[str, Interval]] = ..., assume: _Optional[str] = ...) -> None: ...

class Gain(_message.Message):
    __slots__ = ["default", "high", "low", "mean", "replications", "verdict"]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    REPLICATIONS_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    default: float
    high: float
    low: float
    mean: float
    replications: int
    verdict: str
    def __init__(self, mean: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., verdict: _Optional[str] = ..., default: _Optional[float] = ..., replications: _Optional[int] = ...) -> None: ...

class GroupOrder(_message.Message):
    __slots__ = ["alternatives", "as_good", "changed", "firm", "loses", "matters", "mean", "name", "stderr", "units", "visits", "words"]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    AS_GOOD_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    FIRM_FIELD_NUMBER: _ClassVar[int]
    LOSES_FIELD_NUMBER: _ClassVar[int]
    MATTERS_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    UNITS_FIELD_NUMBER: _ClassVar[int]
    VISITS_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    alternatives: _containers.RepeatedCompositeFieldContainer[GroupOrder]
    as_good: bool
    changed: bool
    firm: bool
    loses: Interval
    matters: Interval
    mean: float
    name: str
    stderr: float
    units: _containers.RepeatedScalarFieldContainer[str]
    visits: int
    words: str
    def __init__(self, name: _Optional[str] = ..., units: _Optional[_Iterable[str]] = ..., words: _Optional[str] = ..., changed: bool = ..., visits: _Optional[int] = ..., mean: _Optional[float] = ..., stderr: _Optional[float] = ..., alternatives: _Optional[_Iterable[_Union[GroupOrder, _Mapping]]] = ..., firm: bool = ..., matters: _Optional[_Union[Interval, _Mapping]] = ..., loses: _Optional[_Union[Interval, _Mapping]] = ..., as_good: bool = ...) -> None: ...

class Intent(_message.Message):
    __slots__ = ["area", "enemy_losses", "own_losses"]
    AREA_FIELD_NUMBER: _ClassVar[int]
    ENEMY_LOSSES_FIELD_NUMBER: _ClassVar[int]
    OWN_LOSSES_FIELD_NUMBER: _ClassVar[int]
    area: Area
    enemy_losses: float
    own_losses: float
    def __init__(self, own_losses: _Optional[float] = ..., enemy_losses: _Optional[float] = ..., area: _Optional[_Union[Area, _Mapping]] = ...) -> None: ...

class Interval(_message.Message):
    __slots__ = ["default", "high", "low", "mean", "runs"]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    default: float
    high: float
    low: float
    mean: float
    runs: int
    def __init__(self, mean: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., default: _Optional[float] = ..., runs: _Optional[int] = ...) -> None: ...

class Order(_message.Message):
    __slots__ = ["at", "kind", "open_at", "speed", "target", "types", "unit", "until", "weapon", "x", "y"]
    AT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OPEN_AT_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    WEAPON_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    at: float
    kind: str
    open_at: float
    speed: float
    target: str
    types: _containers.RepeatedScalarFieldContainer[str]
    unit: str
    until: float
    weapon: str
    x: float
    y: float
    def __init__(self, unit: _Optional[str] = ..., target: _Optional[str] = ..., weapon: _Optional[str] = ..., kind: _Optional[str] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., types: _Optional[_Iterable[str]] = ..., open_at: _Optional[float] = ..., until: _Optional[float] = ..., at: _Optional[float] = ..., speed: _Optional[float] = ...) -> None: ...

class OrderOption(_message.Message):
    __slots__ = ["carry_on", "kind", "mean", "stderr", "target", "unit", "visits", "weapon"]
    CARRY_ON_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    VISITS_FIELD_NUMBER: _ClassVar[int]
    WEAPON_FIELD_NUMBER: _ClassVar[int]
    carry_on: bool
    kind: str
    mean: float
    stderr: float
    target: str
    unit: str
    visits: int
    weapon: str
    def __init__(self, unit: _Optional[str] = ..., target: _Optional[str] = ..., weapon: _Optional[str] = ..., carry_on: bool = ..., visits: _Optional[int] = ..., mean: _Optional[float] = ..., stderr: _Optional[float] = ..., kind: _Optional[str] = ...) -> None: ...
