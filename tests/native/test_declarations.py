import pickle
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from mypy import api

from mcts_server import Struct, StructArray, StructRow, TypedStruct, jit
from mcts_server.native import Int32


class Shot(StructRow):
    time: float
    weapon: Int32
    hit: bool = False


class Log(TypedStruct, view=True):
    shots: StructArray[Shot]
    count: int = 0
    clock: float


class State(TypedStruct):
    alive: np.ndarray
    time: float = 0.0


@jit
def fire(log):
    shot = log.shots[log.count]
    shot.time, shot.hit = log.clock / 2, True
    log.count += 1


def test_fields_are_filled_by_name_and_have_their_declared_types():
    shots = Shot.array([Shot(weapon=3, time=9), Shot(time=1, weapon=4)])
    log = Log(clock=1, shots=shots)
    fire(log)
    assert shots.dtype == np.dtype([("time", "f8"), ("weapon", "i4"), ("hit", "?")])
    assert (shots.tolist(), log.count) == ([(0.5, 3, True), (1, 4, False)], 1)
    assert log._numba_type_ == Log(shots=Shot.zeros(0), count=np.int8(2), clock=0.5)._numba_type_


def test_a_declared_struct_is_a_struct_and_keeps_its_class():
    state = State(alive=np.ones(2, bool))
    assert state == Struct(alive=np.ones(2, bool), time=0.0)
    others = state.copy(), pickle.loads(pickle.dumps(state)), state.replace(time=0)
    assert all(isinstance(other, State) and other == state for other in others)
    assert len(state.replace(alive=np.ones(5, bool)).alive) == 5


@pytest.mark.parametrize("make", [Shot, Log])
def test_a_field_that_is_unknown_or_missing_is_named(make):
    with pytest.raises(TypeError, match=r"missing fields.*'clok'.*'(time|shots)'"):
        make(clok=1)


def test_mypy_checks_the_use_of_fields(tmp_path):
    misuses = [
        "log.cont",
        "log.cont = 1",
        "log.count = 0.5",
        "log.shots[0].tme",
        "Shot(time=1.0)",
        "Log(shots=log.shots, clock='noon')",
    ]
    declared = Path(__file__).read_text().partition("\n\nclass State")[0].partition("api\n")[2]
    sound = declared + "\nlog = Log(shots=Shot.zeros(1), clock=0)\nlog.shots[0].time += log.clock\n"
    (file := tmp_path / "use.py").write_text(sound + "\n".join(misuses))
    report, _, _ = api.run([str(file), "--follow-imports=silent"])
    wrong = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    first = sound.count("\n") + 1
    assert wrong == set(range(first, first + len(misuses))), report


@pytest.mark.parametrize("hint", [float, "float", np.float32, Annotated[float, "metres"]])
def test_a_real_field_is_real_however_it_is_declared_and_filled(hint):
    body = {"__annotations__": {"total": hint}, "total": 0, "__module__": __name__}
    state = type("Sum", (TypedStruct,), body)()
    state.total += 0.9
    assert state.total == 0.9


def test_a_value_that_is_not_as_declared_is_refused():
    class Vague(TypedStruct):
        total: float | None = 0

    with pytest.raises(TypeError, match=r"Vague\.total is a number"):
        Vague()
    with pytest.raises(TypeError, match=r"Log\.shots needs an array from Shot\.zeros"):
        Log(shots=np.zeros(2), clock=0)
