from mcts_server.v1 import work_pb2 as _work_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
MODE_MATCH: Mode
MODE_RESEED: Mode
MODE_SAME: Mode
MODE_UNSPECIFIED: Mode

class Bound(_message.Message):
    __slots__ = ["above", "entry", "number", "threshold"]
    ABOVE_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    above: bool
    entry: int
    number: int
    threshold: float
    def __init__(self, entry: _Optional[int] = ..., number: _Optional[int] = ..., threshold: _Optional[float] = ..., above: bool = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ["runs"]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: int
    def __init__(self, runs: _Optional[int] = ...) -> None: ...

class Compare(_message.Message):
    __slots__ = ["episodes"]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    episodes: int
    def __init__(self, episodes: _Optional[int] = ...) -> None: ...

class Decision(_message.Message):
    __slots__ = ["cutoff", "futures", "iterations", "nodes", "options", "parts", "seconds", "seed", "steps"]
    CUTOFF_FIELD_NUMBER: _ClassVar[int]
    FUTURES_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    cutoff: _work_pb2.Cutoff
    futures: str
    iterations: int
    nodes: int
    options: _containers.RepeatedCompositeFieldContainer[Option]
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    seconds: float
    seed: int
    steps: int
    def __init__(self, options: _Optional[_Iterable[_Union[Option, _Mapping]]] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., futures: _Optional[str] = ..., steps: _Optional[int] = ..., nodes: _Optional[int] = ..., seconds: _Optional[float] = ..., cutoff: _Optional[_Union[_work_pb2.Cutoff, str]] = ..., parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ...) -> None: ...

class Explain(_message.Message):
    __slots__ = ["replications"]
    REPLICATIONS_FIELD_NUMBER: _ClassVar[int]
    replications: int
    def __init__(self, replications: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ["cause"]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    cause: str
    def __init__(self, cause: _Optional[str] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ["action", "bounds", "dice", "duration", "estimates", "horizon", "lists_numbers", "lists_parts", "mode", "parts", "plan", "scripted", "seed", "tries"]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    DICE_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    ESTIMATES_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    LISTS_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    LISTS_PARTS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    SCRIPTED_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TRIES_FIELD_NUMBER: _ClassVar[int]
    action: str
    bounds: _containers.RepeatedCompositeFieldContainer[Bound]
    dice: int
    duration: float
    estimates: bool
    horizon: int
    lists_numbers: bool
    lists_parts: bool
    mode: Mode
    parts: _containers.RepeatedScalarFieldContainer[str]
    plan: _containers.RepeatedScalarFieldContainer[int]
    scripted: bool
    seed: int
    tries: int
    def __init__(self, mode: _Optional[_Union[Mode, str]] = ..., seed: _Optional[int] = ..., plan: _Optional[_Iterable[int]] = ..., dice: _Optional[int] = ..., scripted: bool = ..., tries: _Optional[int] = ..., horizon: _Optional[int] = ..., duration: _Optional[float] = ..., estimates: bool = ..., parts: _Optional[_Iterable[str]] = ..., lists_parts: bool = ..., action: _Optional[str] = ..., lists_numbers: bool = ..., bounds: _Optional[_Iterable[_Union[Bound, _Mapping]]] = ...) -> None: ...

class Jobs(_message.Message):
    __slots__ = ["jobs"]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ...) -> None: ...

class Mover(_message.Message):
    __slots__ = ["pending", "player", "priors"]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    PRIORS_FIELD_NUMBER: _ClassVar[int]
    pending: bool
    player: int
    priors: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, player: _Optional[int] = ..., pending: bool = ..., priors: _Optional[_Iterable[float]] = ...) -> None: ...

class Numbers(_message.Message):
    __slots__ = ["values"]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Open(_message.Message):
    __slots__ = ["history", "seed"]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    history: _containers.RepeatedScalarFieldContainer[str]
    seed: int
    def __init__(self, seed: _Optional[int] = ..., history: _Optional[_Iterable[str]] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ["batch", "discount", "horizon", "joint", "notes", "observed", "players", "ranges", "reseeds", "revision", "samples", "steps", "turns"]
    class RangesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Range
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Range, _Mapping]] = ...) -> None: ...
    BATCH_FIELD_NUMBER: _ClassVar[int]
    DISCOUNT_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    JOINT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    RESEEDS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    batch: bool
    discount: float
    horizon: int
    joint: bool
    notes: _containers.RepeatedScalarFieldContainer[str]
    observed: bool
    players: int
    ranges: _containers.MessageMap[str, Range]
    reseeds: bool
    revision: int
    samples: bool
    steps: int
    turns: _containers.RepeatedCompositeFieldContainer[Turn]
    def __init__(self, turns: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., reseeds: bool = ..., discount: _Optional[float] = ..., horizon: _Optional[int] = ..., revision: _Optional[int] = ..., players: _Optional[int] = ..., joint: bool = ..., observed: bool = ..., steps: _Optional[int] = ..., ranges: _Optional[_Mapping[str, Range]] = ..., notes: _Optional[_Iterable[str]] = ..., batch: bool = ..., samples: bool = ...) -> None: ...

class Option(_message.Message):
    __slots__ = ["action", "index", "mean", "parts", "probability", "stderr", "visits"]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    VISITS_FIELD_NUMBER: _ClassVar[int]
    action: str
    index: int
    mean: float
    parts: _containers.RepeatedScalarFieldContainer[str]
    probability: float
    stderr: float
    visits: int
    def __init__(self, index: _Optional[int] = ..., action: _Optional[str] = ..., visits: _Optional[int] = ..., mean: _Optional[float] = ..., stderr: _Optional[float] = ..., parts: _Optional[_Iterable[str]] = ..., probability: _Optional[float] = ...) -> None: ...

class Part(_message.Message):
    __slots__ = ["options"]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    options: _containers.RepeatedCompositeFieldContainer[Option]
    def __init__(self, options: _Optional[_Iterable[_Union[Option, _Mapping]]] = ...) -> None: ...

class Range(_message.Message):
    __slots__ = ["least", "most"]
    LEAST_FIELD_NUMBER: _ClassVar[int]
    MOST_FIELD_NUMBER: _ClassVar[int]
    least: float
    most: float
    def __init__(self, least: _Optional[float] = ..., most: _Optional[float] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["finding", "html", "result_json"]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    HTML_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    finding: str
    html: str
    result_json: str
    def __init__(self, finding: _Optional[str] = ..., html: _Optional[str] = ..., result_json: _Optional[str] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ["failure", "opening", "start", "stop", "trajectories"]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    TRAJECTORIES_FIELD_NUMBER: _ClassVar[int]
    failure: Failure
    opening: Opening
    start: Start
    stop: _work_pb2.Stop
    trajectories: Trajectories
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., opening: _Optional[_Union[Opening, _Mapping]] = ..., trajectories: _Optional[_Union[Trajectories, _Mapping]] = ..., stop: _Optional[_Union[_work_pb2.Stop, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ["decision", "jobs", "open", "progress", "report"]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    decision: Decision
    jobs: Jobs
    open: Open
    progress: _work_pb2.Progress
    report: Report
    def __init__(self, open: _Optional[_Union[Open, _Mapping]] = ..., jobs: _Optional[_Union[Jobs, _Mapping]] = ..., progress: _Optional[_Union[_work_pb2.Progress, _Mapping]] = ..., decision: _Optional[_Union[Decision, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ["check", "compare", "copies", "decisions", "explain", "hindsight", "history", "lookahead_time", "options", "patience_seconds", "seed"]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    HINDSIGHT_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    LOOKAHEAD_TIME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PATIENCE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    check: Check
    compare: Compare
    copies: int
    decisions: int
    explain: Explain
    hindsight: bool
    history: _containers.RepeatedScalarFieldContainer[str]
    lookahead_time: float
    options: _work_pb2.Options
    patience_seconds: float
    seed: int
    def __init__(self, seed: _Optional[int] = ..., history: _Optional[_Iterable[str]] = ..., options: _Optional[_Union[_work_pb2.Options, _Mapping]] = ..., decisions: _Optional[int] = ..., hindsight: bool = ..., copies: _Optional[int] = ..., patience_seconds: _Optional[float] = ..., explain: _Optional[_Union[Explain, _Mapping]] = ..., compare: _Optional[_Union[Compare, _Mapping]] = ..., check: _Optional[_Union[Check, _Mapping]] = ..., lookahead_time: _Optional[float] = ...) -> None: ...

class Trajectories(_message.Message):
    __slots__ = ["trajectories"]
    TRAJECTORIES_FIELD_NUMBER: _ClassVar[int]
    trajectories: _containers.RepeatedCompositeFieldContainer[Trajectory]
    def __init__(self, trajectories: _Optional[_Iterable[_Union[Trajectory, _Mapping]]] = ...) -> None: ...

class Trajectory(_message.Message):
    __slots__ = ["actions", "measures", "movers", "numbers", "parts", "repeated", "rewards", "steps", "tail", "tails", "tried", "turns", "unlisted"]
    class MeasuresEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    MOVERS_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    REPEATED_FIELD_NUMBER: _ClassVar[int]
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TAILS_FIELD_NUMBER: _ClassVar[int]
    TAIL_FIELD_NUMBER: _ClassVar[int]
    TRIED_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    UNLISTED_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedScalarFieldContainer[str]
    measures: _containers.ScalarMap[str, float]
    movers: _containers.RepeatedCompositeFieldContainer[Mover]
    numbers: _containers.RepeatedCompositeFieldContainer[Numbers]
    parts: _containers.RepeatedCompositeFieldContainer[Turn]
    repeated: int
    rewards: _containers.RepeatedScalarFieldContainer[float]
    steps: int
    tail: float
    tails: _containers.RepeatedScalarFieldContainer[float]
    tried: int
    turns: _containers.RepeatedScalarFieldContainer[int]
    unlisted: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, tried: _Optional[int] = ..., turns: _Optional[_Iterable[int]] = ..., rewards: _Optional[_Iterable[float]] = ..., tail: _Optional[float] = ..., steps: _Optional[int] = ..., actions: _Optional[_Iterable[str]] = ..., tails: _Optional[_Iterable[float]] = ..., movers: _Optional[_Iterable[_Union[Mover, _Mapping]]] = ..., measures: _Optional[_Mapping[str, float]] = ..., repeated: _Optional[int] = ..., parts: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., unlisted: _Optional[_Iterable[str]] = ..., numbers: _Optional[_Iterable[_Union[Numbers, _Mapping]]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ["actions", "measures", "mover", "observation", "reward", "rewards", "scripted", "time", "values"]
    class MeasuresEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    MOVER_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    SCRIPTED_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedScalarFieldContainer[str]
    measures: _containers.ScalarMap[str, float]
    mover: Mover
    observation: str
    reward: float
    rewards: _containers.RepeatedScalarFieldContainer[float]
    scripted: str
    time: float
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, actions: _Optional[_Iterable[str]] = ..., reward: _Optional[float] = ..., observation: _Optional[str] = ..., scripted: _Optional[str] = ..., rewards: _Optional[_Iterable[float]] = ..., values: _Optional[_Iterable[float]] = ..., mover: _Optional[_Union[Mover, _Mapping]] = ..., measures: _Optional[_Mapping[str, float]] = ..., time: _Optional[float] = ...) -> None: ...

class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
