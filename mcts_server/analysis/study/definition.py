"""A study: the policies to compare, and the points at which to compare them."""

import hashlib
import json
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from mcts_server import limits
from mcts_server.analysis.episodes import programs, specs
from mcts_server.analysis.episodes.changes import is_whole
from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.study import designs
from mcts_server.analysis.study.design_file import read_design
from mcts_server.analysis.study.designs import Factor, Point, Slices
from mcts_server.analysis.study.file import StudyFile, read_study_file
from mcts_server.cluster import plugin_files
from mcts_server.engagement.tasks.decide import DecideRequest
from mcts_server.errors import InputError, unknown
from mcts_server.measures import EXCHANGE_RATIO, RETURN, Ranges
from mcts_server.options import Options
from mcts_server.tasks import Document, read_document
from mcts_server.validation import check_limit, naming

STORE = "episodes.sqlite"
_WHOLE = ("iterations", "k", "lookahead", "max_nodes", "prune", "threads")
_TUNABLE = ("bias", "exploration", *_WHOLE)
_OF_STUDIES = ("course", "opponent")  # factors that are no parameter of the simulator


@dataclass(frozen=True)
class NamedPolicy:
    """A policy under the name that the results give it, with settings of its own."""

    name: str
    policy: str
    options: Mapping[str, Any]  # of its search
    parameters: Mapping[str, Any]  # of the simulator, which override those of the point


@dataclass(frozen=True)
class Study:
    """`keys[point][policy]` names a trial. A script has one trial for all search options."""

    file: StudyFile
    spec: SimulatorSpec
    policies: Sequence[NamedPolicy]  # the first is the baseline
    factors: Sequence[Factor]
    slices: Slices  # of a hypercube
    bases: Mapping[str | None, SimulatorSpec]  # of each course, and under None of no course
    notes: Sequence[str]  # what the simulators of the points have assumed or left out
    points: Sequence[Point] = ()
    keys: Sequence[Sequence[str]] = ()
    trials: Mapping[str, Trial] = field(default_factory=dict)
    module: str = ""  # in which the simulator is defined
    ranges: Mapping[str, Ranges] = field(default_factory=dict)  # by trial

    def at(self, points: Sequence[Point], checked: bool = True) -> "Study":
        """The same study on these points. If `checked`, a value that is refused is an error."""
        return _at(self, points, checked)

    def without(self, failed: Collection[str]) -> "Study":
        """The points that have none of these trials, and the levels that are left."""
        kept = [n for n, row in enumerate(self.keys) if not any(key in failed for key in row)]
        points, keys = [self.points[n] for n in kept], [self.keys[n] for n in kept]
        intact = len(points) == len(self.points)
        factors = [f if intact else f.within([p[f.name] for p in points]) for f in self.factors]
        trials = {key: self.trials[key] for row in keys for key in row}
        return replace(self, factors=factors, points=points, keys=keys, trials=trials)

    @property
    def title(self) -> str:
        """Of the report."""
        return self.file.title or f"A study of {self.spec.name}"

    @property
    def sign(self) -> int:
        """1 if a higher response is better, and -1 if a lower one is."""
        return -1 if self.file.better == "lower" else 1

    @property
    def documents(self) -> list[Document]:
        """The files of the scenario, and of every course."""
        every = (self.spec, *(trial.simulator for trial in self.trials.values()))
        return list(dict.fromkeys(document for spec in every for document in spec.documents))

    @property
    def fingerprint(self) -> str:
        """It changes with anything that could change an episode, and not with wording or layout."""
        source, model, file = self.spec.source, self.spec.model, self.file
        named = source if isinstance(source, str) else (file.side, file.adapter)
        contents = [content for _, content in plugin_files()] + [d.data for d in self.documents]
        facts = [named, self.keys, file.episodes, file.precision, model and model.digest]
        facts += [file.kills] if "kills" in file.model_fields_set else []
        if file.program:
            commands = (trial.simulator for trial in self.trials.values())
            facts += [file.batch, programs.digests(commands, STORE)]
            facts += ["hindsight"] if file.hindsight else []
        digests = [hashlib.sha256(content).hexdigest() for content in contents]
        return hashlib.sha256(json.dumps([facts, digests]).encode()).hexdigest()


def read_study(path: str | Path, slices: Slices | None = None, stored: int | None = None) -> Study:
    """The study in a TOML file, on a new hypercube or that of `slices`.

    Every point's simulator is built once, to find any fault now. A study whose episodes are
    `stored` in an earlier format is read as it was then.
    """
    file = read_study_file(path := Path(path))
    with naming(path):
        return _study(file, path.parent, slices, stored or math.inf)


def _study(file: StudyFile, folder: Path, slices: Slices | None, stored: float) -> Study:
    spec, policies = _spec(file, folder), _policies(file)
    declared = spec.declared()
    factors, slices, points = _design(file, folder, spec, slices, rounded=stored <= 3)
    for name in (name for named in policies for name in named.parameters):
        if name in (*_OF_STUDIES, *_TUNABLE) and name not in declared:
            raise InputError(f"policies.set: {name} is no parameter of the simulator")
        _check_name(name, spec, declared, "policies.set", also=())
    reference = spec.as_reference()
    levels = {name: [value] for name, value in spec.parameters.items()}
    levels |= {factor.name: list(factor.levels) for factor in factors}
    for name in (name for name in _OF_STUDIES if name not in declared):
        for value in (value for value in levels.get(name, ()) if not isinstance(value, str)):
            raise InputError(f"{name} must be text, not {value!r:.40}")
    names = [] if "course" in declared else levels.get("course", [])
    bases, remarks = _courses(reference, names, folder, early=stored <= 2)
    remarks += [
        f"The stored episodes round {name} to whole numbers. --restart gives it fractions."
        for name, given in file.vary.items()
        if stored <= 3 and declared.get(name, False) is None and designs.has_decimals(given)
    ]
    study = Study(file, spec, policies, factors, slices, {None: reference} | bases, remarks)
    return study.at(points)


class _Case(NamedTuple):
    """A policy at a point."""

    trial: Trial
    parameters: dict[str, Any]  # with the course and the opponent
    is_script: bool | None  # not known if its simulator could not be built
    ranges: Ranges


def _at(study: Study, points: Sequence[Point], checked: bool) -> Study:
    file, spec, reference = study.file, study.spec, study.bases[None]
    declared, shared = spec.declared(), _options(file.search, "search")
    cases: list[_Case] = []
    scripted: dict[tuple[str, str | None], bool] = {}
    courses: dict[str | None, dict[str, None]] = {}  # the notes of each
    module = ""
    for point in points:
        tuned = {n: v for n, v in point.items() if n in _TUNABLE and n not in declared}
        given = {n: v for n, v in {**spec.parameters, **point}.items() if n not in tuned}
        own = {n: v for n, v in given.items() if n in _OF_STUDIES and n not in declared}
        base = study.bases[own.get("course")]
        common = {n: v for n, v in given.items() if n not in own}
        opponent, built = own.get("opponent", file.opponent), None
        for named in study.policies:
            here = replace(base, parameters={**common, **named.parameters})
            options = Options(seed=file.seed, **shared | tuned | dict(named.options))
            trial = Trial(here, named.policy, options, opponent, file.kills)
            parameters = {**given, **named.parameters}
            try:
                with naming(f"at {designs.listed(point)}") if point else nullcontext():
                    if named.parameters != built:
                        simulator, built = here.build(), named.parameters
                    players = Players(simulator, named.policy, opponent)
            except (Exception, SystemExit) as error:
                if checked and isinstance(error, InputError):
                    raise
                # It will fail again when it is played, and be reported then.
                cases.append(_Case(trial, parameters, None, {}))
                continue
            if not module:
                module = type(simulator).__module__
                _check_response(file, players)
            script = scripted[named.policy, opponent] = all(players.scripts)
            cases.append(_Case(trial, parameters, script, players.environment.ranges))
            notes = courses.setdefault(own.get("course"), {})
            notes.update(dict.fromkeys(players.environment.notes))
    keys: list[str] = []
    trials: dict[str, Trial] = {}
    ranges: dict[str, Ranges] = {}
    for trial, parameters, is_script, stated in cases:
        if scripted.get((trial.policy, trial.opponent)) if is_script is None else is_script:
            trial = replace(trial, options=Options(seed=file.seed))
        keys.append(key := _key(trial, parameters))
        trials.setdefault(key, trial)
        ranges[key] = stated
    if isinstance(reference.source, DecideRequest) and not file.side:
        for notes in courses.values():
            notes[f"The return and own losses are {reference.source.side}'s."] = None
    width = len(study.policies)
    return replace(
        study,
        notes=[*study.notes, *_notes(courses)],
        points=points,
        keys=[keys[start : start + width] for start in range(0, len(keys), width)],
        trials=trials,
        module=module,
        ranges=ranges,
    )


def _courses(
    reference: SimulatorSpec, names: Sequence[str], folder: Path, early: bool
) -> tuple[dict[Any, SimulatorSpec], list[str]]:
    """The spec of each course, and a note on each that an `early` study reads differently."""
    documents = [read_document(_beside(folder, name)) for name in names]
    found, notes = dict(zip(names, reference.courses(documents), strict=True)), []
    for name, document in zip(names, documents, strict=True) if early else ():
        if found[name].plan and found[name].documents[0].data != reference.documents[0].data:
            notes.append(
                f"{name}: The stored episodes give these orders to {reference.name}. "
                f"--restart gives them to {found[name].name}, the scenario before them."
            )
        (found[name],) = reference.courses([document])
    return found, notes


def _notes(courses: Mapping[str | None, Collection[str]]) -> list[str]:
    """Each note once, after the name of its course unless all courses have it."""
    named = (
        note if all(note in others for others in courses.values()) else f"{course}: {note}"
        for course, notes in courses.items()
        for note in notes
    )
    return list(dict.fromkeys(named))


def _key(trial: Trial, parameters: Mapping[str, Any]) -> str:
    """It is stored, so it must not change when a later release adds an option."""
    options = {k: v for k, v in vars(trial.options).items() if v != getattr(Options, k)}
    facts = parameters, trial.policy, trial.opponent, options
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def _beside(folder: Path, name: str) -> Path:
    if "\0" in name:
        raise InputError("a path cannot hold a null character")
    return folder / name.replace("\\", "/")


def _spec(file: StudyFile, folder: Path) -> SimulatorSpec:
    scenario, weapons, terrain, model = (
        _beside(folder, name) if name else None
        for name in (file.scenario, file.weapons, file.terrain, file.model)
    )
    parameters = specs.with_choices(designs.flattened(file.set), file.orders, file.assume)
    if sum(map(bool, (file.simulator, scenario, file.program))) != 1:
        raise InputError(
            'give either simulator = "NAME" or scenario = "FILE" or program = "COMMAND"'
        )
    of_programs = file.hindsight or file.return_range or file.batch or file.patience is not None
    if of_programs and not file.program:
        raise InputError("hindsight, return_range, batch and patience apply to a program")
    if scenario:
        source = specs.scenario_request(scenario, file.side, file.adapter, weapons, terrain)
        return SimulatorSpec(source, parameters, specs.read_model(model))
    for key in (key for key in ("side", "adapter", "weapons", "terrain") if getattr(file, key)):
        raise InputError(f"{key} applies to a scenario, not to a simulator")
    if file.simulator:
        return SimulatorSpec(file.simulator, parameters, specs.read_model(model))
    if model:
        raise InputError("model does not apply to a program")
    assert file.program
    return programs.ProgramSpec(
        file.program,
        parameters,
        folder=str(folder.absolute()),
        batch=file.batch,
        patience=file.patience,
        return_range=file.return_range,
        hindsight=file.hindsight,
    )


def _check_response(file: StudyFile, players: Players) -> None:
    """Only a compiled simulator lists its measures. Any other's are known once it has run."""
    if file.response == RETURN:
        return
    env = players.environment
    names = [RETURN, *env.optional("measure_names", ())]
    names += [EXCHANGE_RATIO] if "own_losses" in names else []
    if file.response not in names and (env.traits.compiled or not env.traits.measures):
        raise unknown("response", file.response, names)
    if file.better is None and len(file.policies) > 1:
        raise InputError(f'say which {file.response} is best: better = "higher" or "lower"')


def _policies(file: StudyFile) -> list[NamedPolicy]:
    policies: list[NamedPolicy] = []
    for entry in file.policies:
        table = dict(entry) if isinstance(entry, dict) else {"policy": entry}
        policy, name = table.pop("policy", None), table.pop("name", None)
        if not isinstance(given := table.pop("set", {}), dict):
            raise InputError("policies.set must be a table, such as {side.Blue.order_delay = 60}")
        options = _options(table, "policies", also=("name", "policy", "set"))
        parameters = designs.flattened(given)
        if not isinstance(policy, str) or not isinstance(name, str | None):
            raise InputError(
                'each of policies must be a name such as "auto", or a table such as '
                f'{{name = "quick", policy = "auto", iterations = 100}}, not {entry!r:.60}'
            )
        settings = ", ".join(f"{key} = {value}" for key, value in (options | parameters).items())
        name = name or (f"{policy} ({settings})" if settings else policy)
        if any(name == other.name for other in policies):
            raise InputError(f"policies lists {name!r} twice")
        policies.append(NamedPolicy(name, policy, options, parameters))
    return policies


def _options(table: Mapping[str, Any], place: str, also: Sequence[str] = ()) -> dict[str, Any]:
    reasons = {
        "seconds": "a budget in seconds would not give the same results twice: use iterations",
        "algorithm": "an algorithm is a policy: list it under policies",
    }
    for key in (key for key in table if key not in _TUNABLE):
        misplaced = "move it above the first [table]" if key in StudyFile.model_fields else None
        cause = reasons.get(key) or misplaced or unknown("key", key, (*_TUNABLE, *also))
        raise InputError(f"{place}.{key}: {cause}")
    return dict(table)


def _design(
    file: StudyFile, folder: Path, spec: SimulatorSpec, slices: Slices | None, rounded: bool
) -> tuple[list[Factor], Slices, list[Point]]:
    declared, units = spec.declared(), designs.flattened(file.units)

    def whole(name: str, fractions: bool = True) -> bool:
        """A default that is an integer gives way to a study that has written `fractions`."""
        found = declared.get(name, name in _WHOLE or is_whole(name))
        return (rounded or not fractions) if found is None else found

    if file.points and file.design != "latin hypercube":
        raise InputError('points applies to design = "latin hypercube"')
    if file.design_file:
        if file.vary:
            raise InputError(f"the columns of {file.design} are the factors: remove [vary]")
        columns = read_design(_beside(folder, file.design), whole)
        with naming(file.design):
            _check_factors(file, spec, columns, units)
        factors, points = designs.own(columns, units)
        return factors, [], points
    _check_factors(file, spec, varied := designs.flattened(file.vary), units)
    factors = [
        designs.factor(
            name,
            given,
            units.get(name, ""),
            whole=whole(name, designs.has_decimals(given)),
            grid=file.design == "grid",
        )
        for name, given in varied.items()
    ]
    if file.design == "grid":
        return factors, [], designs.grid(factors)
    if not factors:
        raise InputError("a Latin hypercube needs parameters under [vary]")
    count = file.points or 10 * len(factors)
    slices = slices or designs.space_filling(count, len(factors), file.seed)
    return factors, slices, designs.latin_hypercube(factors, slices)


def _check_factors(
    file: StudyFile, spec: SimulatorSpec, varied: Collection[str], units: Mapping[str, Any]
) -> None:
    declared = spec.declared()
    check_limit("parameters are varied", len(varied), limits.STUDY_FACTORS)
    for name in spec.parameters:
        _check_name(name, spec, declared, "set", also=("course",))
    fixed = [*spec.parameters, *file.search, *(["opponent"] if file.opponent else [])]
    for name in varied:
        _check_name(name, spec, declared, "vary", also=(*_TUNABLE, *_OF_STUDIES))
        if name in fixed:
            raise InputError(f"{name} is both varied and set: remove one")
    for name, unit in units.items():
        if name not in (known := (*varied, RETURN, file.response)):
            raise InputError(f"units: {unknown('name', name, set(known))}")
        if not isinstance(unit, str):
            raise InputError(f'units.{name} must be text, such as "m"')


def _check_name(
    name: str, spec: SimulatorSpec, declared: Collection[str], place: str, also: Sequence[str]
) -> None:
    if name in declared or name in also:
        return
    if name in StudyFile.model_fields:
        raise InputError(f"{name} is a key of the study: move it above the first [table]")
    if name in (*_TUNABLE, "seconds", "algorithm"):
        _options({name: None}, place)
        raise InputError(f"{name} is an option of the search: put it under [search]")
    if "**" not in declared:
        raise unknown(f"{spec.name} parameter", name, (*declared, *also))
