"""Structs, the generator, the cache, and compiled simulators as plain ones."""

import os
import pickle
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from scipy import stats

from mcts_server import Compiled, Error, Rng, Struct, jit, load_simulator, search
from mcts_server.native import stratify


@jit
def _change(outer):
    outer.grid[1, 2] += outer.inner.step
    outer.rows[1].y = 0.5
    outer.inner.flag = True


def test_python_and_compiled_code_share_a_struct():
    grid, inner = np.zeros((2, 3)), Struct(step=7, flag=False)
    outer = Struct.view(grid=grid, rows=np.zeros(2, [("x", "i1"), ("y", "f8")]), inner=inner)
    _change(outer)
    assert (grid.tolist(), inner.flag) == ([[0, 0, 0], [0, 0, 7]], True)
    assert pickle.loads(pickle.dumps(outer)).rows.tolist() == [(0, 0), (0, 0.5)]


def test_structs_are_copied_and_compared_by_content():
    one = Struct(time=0.5, alive=np.ones(3, bool))
    other = one.copy()
    assert len({one, other}) == 1
    other.alive[1] = False
    assert one != other
    assert one.alive.all()
    with pytest.raises(TypeError, match="'name'"):
        Struct(name="text")


@jit
def _draws(rng):
    return rng.uniform(2, 5), rng.gauss(1, 2), rng.expovariate(4), rng.randrange(3)


def test_generator_has_the_right_distributions():
    rng = Rng(1)
    compiled = np.array([_draws(rng) for _ in range(5000)])
    plain = np.array([_draws.py_func(rng) for _ in range(5000)])
    for draws in (compiled, plain):
        laws = [stats.uniform(2, 3), stats.norm(1, 2), stats.expon(scale=0.25)]
        assert all(stats.kstest(draws[:, i], law.cdf).pvalue > 0.001 for i, law in enumerate(laws))
        assert stats.chisquare(np.bincount(draws[:, 3].astype(int))).pvalue > 0.001


def test_stratified_draws_are_even_unbiased_and_independent():
    rng, draws = Rng(), np.empty((400, 16, 6))
    for family, sample in np.ndindex(400, 16):
        stratify(rng, family * 7919, sample)
        draws[family, sample] = [rng.random() for _ in range(6)]
    assert (np.sort((draws[:, :, :4] * 16).astype(int), axis=1) == np.arange(16)[:, None]).all()
    assert stats.kstest(draws[:, 5, 1], "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(draws.reshape(-1, 6).T) - np.eye(6)).max() < 0.06


def test_two_draws_of_one_family_fill_the_square():
    rng, cells = Rng(), np.zeros((4, 4))
    for sample in range(4096):
        stratify(rng, 1, sample)
        cells[int(4 * rng.random()), int(4 * rng.random())] += 1
    assert np.abs(cells / 256 - 1).max() < 0.25


def test_cache_notices_a_change_in_another_file(tmp_path):
    head = "from mcts_server import jit\n"
    (tmp_path / "outer.py").write_text(f"{head}from inner import f\n@jit\ndef g(): return f()\n")
    program = "from outer import g; print(g(), len(g.stats.cache_hits))"
    for value, output in ((1, b"1 0\n"), (1, b"1 1\n"), (20, b"20 0\n")):
        (tmp_path / "inner.py").write_text(f"{head}@jit\ndef f(): return {value}\n")
        env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        assert (
            subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=env)
            == output
        )


class Faulty(Compiled):
    labels = ("stop", "break")

    def __init__(self):
        self.blank, self.broken = Struct(over=False), False

    def start(self, state, rng):
        pass

    def legal(self, state, out):
        out[0], out[1] = 0, 1
        return 0 if state.over else 2

    def apply(self, state, action, rng):
        if self.broken:
            raise ValueError("the user's own")
        state.over = True
        return action  # a whole number, where the search reads a float


def test_compiled_exception_arrives_intact_and_attributes_can_change():
    world = Faulty()
    assert search(world, iterations=9).options[0].mean == 1
    world.broken = True
    with pytest.raises(ValueError, match="the user's own"):
        search(world)


def test_plain_interface_guards_compiled_code():
    game = load_simulator("tic_tac_toe", moves=[4])
    state = game.initial_state(Random(0))
    assert not hasattr(game, "observe")
    with pytest.raises(Error, match="not legal"):
        game.step(state, 4, Random(0))
    with pytest.raises(Error, match="not an action"):
        game.step(state, 99, Random(0))
    with pytest.raises(Error, match="not a state"):
        search(game, state=Struct(x=1))
