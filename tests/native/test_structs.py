import pickle

import numpy as np
import pytest

from mcts_server import Struct, jit


@jit
def advance(struct):
    struct.count += 1
    struct.time += 0.5
    struct.over = not struct.over
    struct.alive[2] = False
    struct.grid[1, 0] += struct.grid[0, 1]


@jit
def advance_inner(view):
    advance(view.inner)
    view.total[0] = view.inner.count


def fields():
    grid = np.arange(6.0).reshape(2, 3).T  # not contiguous
    return {
        "count": np.int32(2),
        "alive": np.ones(3, bool),
        "time": 1.0,
        "grid": grid,
        "over": True,
    }


@pytest.mark.parametrize("make", [Struct, Struct.view])
def test_python_and_compiled_code_see_the_same_fields(make):
    given = fields()
    struct = make(**given)
    struct.count, struct.alive = 4, [False, True, True]
    advance(struct)
    for seen in struct, struct.copy(), pickle.loads(pickle.dumps(struct)):
        assert (seen.count, seen.time, seen.over) == (5, 1.5, False)
        assert (seen.alive.tolist(), seen.grid[1, 0]) == ([False, True, False], 4)
    assert given["alive"].all() == (make is Struct)


def test_a_copy_is_equal_until_either_changes():
    struct = Struct(**fields())
    twin = struct.copy()
    assert (twin, hash(twin)) == (struct, hash(struct))
    advance(twin)
    assert (twin != struct, struct.count) == (True, 2)


@pytest.mark.parametrize(
    "field", [{"a": "x"}, {"a": np.array([None])}, {"a": Struct()}, {"copy": 1}]
)
def test_a_field_that_cannot_be_held_is_named(field):
    with pytest.raises(TypeError, match=repr(*field)):
        Struct(**field)


def test_a_views_copy_shares_its_arrays_and_may_have_another_inner_struct():
    view = Struct.view(inner=Struct(**fields()), total=np.zeros(1))
    twin = view.copy(inner=view.inner.copy())
    advance_inner(twin)
    assert (view.inner.count, twin.inner.count, view.total[0]) == (2, 3, 3)
    with pytest.raises(TypeError, match="like it"):
        view.copy(inner=Struct())
