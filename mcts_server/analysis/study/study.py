"""A study: the policies to compare, and the points at which to compare them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcts_server.analysis.episodes.policies import check_policy, script_names
from mcts_server.analysis.episodes.recipes import Recipe, read_model, scenario_request
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import plugin_files
from mcts_server.analysis.study import designs
from mcts_server.analysis.study.designs import Factor, Point
from mcts_server.analysis.study.file import StudyFile, read_study_file
from mcts_server.errors import Error, InputError, unknown
from mcts_server.options import Options

_TUNABLE = ("bias", "exploration", "iterations", "k", "max_nodes", "prune", "threads")
_WHOLE = ("iterations", "k", "max_nodes", "prune", "threads")


@dataclass(frozen=True)
class Contender:
    """A policy under the name that the results give it, with search options of its own."""

    name: str
    policy: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    """`keys[point][contender]` names a trial. A script has one trial for all search options."""

    title: str
    recipe: Recipe
    contenders: Sequence[Contender]  # the first is the baseline
    factors: Sequence[Factor]
    points: Sequence[Point]
    keys: Sequence[Sequence[str]]
    trials: Mapping[str, Trial]
    file: StudyFile

    @property
    def fingerprint(self) -> str:
        """It changes with anything that could change a number, and not with wording or layout."""
        source, model = self.recipe.source, self.recipe.model
        named: Any = source
        contents = [content for _, content in plugin_files()]
        if not isinstance(source, str):
            named = source.side, source.adapter
            contents += [d.data for d in (source.document, source.weapons) if d]
        facts = named, self.keys, self.file.episodes, self.file.precision, model and model.digest
        digests = [hashlib.sha256(content).hexdigest() for content in contents]
        return hashlib.sha256(json.dumps([facts, digests]).encode()).hexdigest()


def read_study(path: str | Path) -> Study:
    """The study in a TOML file. Every point's simulator is built once, to find any fault now."""
    file = read_study_file(path := Path(path))
    try:
        return _study(file, path)
    except Error as error:
        raise type(error)(f"{path}: {error}") from None


def _study(file: StudyFile, path: Path) -> Study:
    recipe, contenders = _recipe(file, path.parent), _contenders(file)
    declared = recipe.declared()
    factors = _factors(file, recipe, declared)
    points = _points(file, factors)
    tuned = {f.name for f in factors if f.name in _TUNABLE and f.name not in declared}
    shared = _options(file.search, "search")
    keys: list[list[str]] = []
    trials: dict[str, Trial] = {}
    for point in points:
        parameters = {name: value for name, value in point.items() if name not in tuned}
        here = replace(recipe, parameters={**recipe.parameters, **parameters})
        simulator = here.build()
        check_policy(simulator, file.opponent or "random")
        scripts, row = script_names(simulator), []
        for contender in contenders:
            check_policy(simulator, contender.policy)
            options = Options(
                seed=file.seed, **shared | {n: point[n] for n in tuned} | dict(contender.options)
            )
            if {contender.policy, file.opponent or "random"} <= set(scripts):
                options = Options(seed=file.seed)
            trial = Trial(here, contender.policy, options, file.opponent)
            row.append(_key(trial))
            trials.setdefault(row[-1], trial)
        keys.append(row)
    title = file.title or f"A study of {recipe.name}"
    return Study(title, recipe, contenders, factors, points, keys, trials, file)


def _key(trial: Trial) -> str:
    """It is stored, so it must not change when a later release adds an option."""
    options = {k: v for k, v in vars(trial.options).items() if v != getattr(Options, k)}
    facts = trial.simulator.parameters, trial.policy, trial.opponent, options
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def _recipe(file: StudyFile, folder: Path) -> Recipe:
    def beside(name: str | None) -> Path | None:
        return folder / name.replace("\\", "/") if name else None

    if "\0" in f"{file.scenario}{file.weapons}{file.model}":
        raise InputError("a path cannot hold a null character")
    parameters, model = designs.flattened(file.set), read_model(beside(file.model))
    if (scenario := beside(file.scenario)) and not file.simulator:
        source = scenario_request(scenario, file.side, file.adapter, beside(file.weapons))
        return Recipe(source, parameters, model)
    if scenario or not file.simulator:
        raise InputError('give either simulator = "NAME" or scenario = "FILE"')
    for key in (key for key in ("side", "adapter", "weapons") if getattr(file, key)):
        raise InputError(f"{key} applies to a scenario, not to a simulator")
    return Recipe(file.simulator, parameters, model)


def _contenders(file: StudyFile) -> list[Contender]:
    contenders: list[Contender] = []
    for entry in file.policies:
        table = dict(entry) if isinstance(entry, dict) else {"policy": entry}
        policy, name = table.pop("policy", None), table.pop("name", None)
        options = _options(table, "policies", also=("name", "policy"))
        if not isinstance(policy, str) or not isinstance(name, str | None):
            raise InputError(
                'each of policies must be a name such as "auto", or a table such as '
                f'{{name = "quick", policy = "auto", iterations = 100}}, not {entry!r:.60}'
            )
        settings = ", ".join(f"{key} = {value}" for key, value in options.items())
        name = name or (f"{policy} ({settings})" if settings else policy)
        if any(name == other.name for other in contenders):
            raise InputError(f"policies lists {name!r} twice")
        contenders.append(Contender(name, policy, options))
    return contenders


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


def _factors(file: StudyFile, recipe: Recipe, declared: Mapping[str, bool]) -> list[Factor]:
    varied, units = designs.flattened(file.vary), designs.flattened(file.units)
    for name in (*recipe.parameters, *varied):
        _check_name(name, recipe, declared, also=_TUNABLE if name in varied else ())
    for name in (name for name in varied if name in recipe.parameters or name in file.search):
        raise InputError(f"{name} is both varied and set: remove one")
    for name, unit in units.items():
        if name not in (*varied, "return"):
            raise InputError(f"units: {unknown('name', name, (*varied, 'return'))}")
        if not isinstance(unit, str):
            raise InputError(f'units.{name} must be text, such as "m"')
    return [
        designs.factor(
            name,
            given,
            units.get(name, ""),
            whole=declared.get(name, name in _WHOLE or name.endswith(".rounds")),
            grid=file.design == "grid",
        )
        for name, given in varied.items()
    ]


def _check_name(
    name: str, recipe: Recipe, declared: Mapping[str, bool], also: Sequence[str]
) -> None:
    if name in declared or name in also:
        return
    if name in StudyFile.model_fields:
        raise InputError(f"{name} is a key of the study: move it above the first [table]")
    if name in (*_TUNABLE, "seconds", "algorithm"):
        _options({name: None}, "vary" if also else "set")
        raise InputError(f"{name} is an option of the search: put it under [search]")
    if "**" not in declared:
        raise unknown(f"{recipe.name} parameter", name, (*declared, *also))


def _points(file: StudyFile, factors: Sequence[Factor]) -> list[Point]:
    if file.design == "grid":
        if file.points:
            raise InputError('points applies to design = "latin hypercube"')
        return designs.grid(factors)
    if not factors:
        raise InputError("a Latin hypercube needs parameters under [vary]")
    return designs.latin_hypercube(factors, file.points or 10 * len(factors), file.seed)
