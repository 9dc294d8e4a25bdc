import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import InputError, LimitError, Rng, limits, load_simulator, search
from mcts_server.engine.playouts import playouts
from mcts_server.learning import load_model, train
from mcts_server.learning.model import _checksum

STORED = Path(__file__).parents[2] / "examples/models/air_defence.json"


def raid(threats=8):
    return load_model(STORED).attach(load_simulator("air_defence", threats=threats))


@pytest.mark.parametrize(
    ("threats", "episodes", "target"),
    [(1, 4000, 0.98), (2, 3000, 0.96), (4, 1500, 0.90), (8, 800, 0.66)],
)
def test_the_stored_model_still_plays_as_well(threats, episodes, target):
    assert playouts(raid(threats), np.arange(episodes), policy="learned").returns.mean() >= target


def test_threats_yet_to_appear_change_no_learned_decision():
    sim, rng = raid(), Rng(4)
    state = sim.initial_state(rng)
    while state.seen < 8:
        other = state.copy()
        other.appears[state.seen :], other.track[state.seen :] = state.time + 1, 9
        action = sim.default_action(state, Rng(1))
        assert (sim.default_action(other, Rng(1)), sim.value(other)) == (action, sim.value(state))
        first, second = (search(sim, state=s, iterations=30, seed=1) for s in (state, other))
        assert first == second
        state, _ = sim.step(state, action, rng)
    assert state.time > 10


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode("utf-16"),
    ],
)
def test_a_model_survives_saving_pickling_and_an_editor(tmp_path, resave):
    (path := tmp_path / "model").write_bytes(resave(STORED.read_text()))
    pickle.loads(pickle.dumps(load_model(path))).save(path)
    assert json.loads(path.read_text()) == json.loads(STORED.read_text())


@given(st.floats(0, 0.999), st.integers(0, 255), st.booleans())
def test_damage_anywhere_is_reported_or_harmless(tmp_path_factory, where, byte, truncate):
    data = STORED.read_bytes()
    at = int(where**4 * len(data))  # mostly in the header
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(data[:at] if truncate else data[:at] + bytes([byte]) + data[at + 1 :])
    try:
        assert load_model(path).digest == load_model(STORED).digest
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is not a model"),
        (pickle.dumps({"weights": [1.0]}), "is not a model"),
        (b'{"weights": []}', "is not a model"),
        (b"[" * 50_000, "is not a model"),
        (b'{"format": "mcts-server model", "version": 2}', "version 2.*upgrade"),
        (b'{"format": "mcts-server model", "version": 1, "chec', "damaged"),
        (b'{"format": "mcts-server model", "version": 1}', "damaged.*checksum"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_sound_model_is_refused(tmp_path, data, cause):
    (path := tmp_path / "model.json").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        load_model(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"inputs": 10**12}, "over the limit"),
        ({"inputs": 35}, "damaged"),
        ({"scale": "x"}, "damaged"),
    ],
)
def test_a_checksum_does_not_excuse_wrong_content(tmp_path, change, cause):
    content = json.loads(STORED.read_text()) | change
    header = {key: content.pop(key) for key in ("format", "version", "checksum")}
    path = tmp_path / "model.json"
    path.write_text(json.dumps(header | content | {"checksum": _checksum(content)}))
    with pytest.raises(InputError, match=cause):
        load_model(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(path := tmp_path / "model.json", "wb") as file:
        file.truncate(limits.MODEL_BYTES + 1)
    with pytest.raises(LimitError):
        load_model(path)


def test_a_model_for_another_simulator_is_refused():
    with pytest.raises(InputError, match="trained on the simulator AirDefence, not on Tiger"):
        load_model(STORED).attach(load_simulator("tiger"))
    with pytest.raises(InputError, match=r"takes 36 features .* gives 72"):
        load_model(STORED).attach(load_simulator("air_defence").using(feature_rows=4))


def test_a_curve_allows_for_a_disaster_that_its_tests_have_not_met(tmp_path):
    class Risk:
        return_range = -1000, 2

        def initial_state(self, rng):
            return 0

        def actions(self, state):
            return [] if state else ["go"]

        def step(self, state, action, rng):
            return 1, -1000 if rng.random() < 1e-9 else 2 * rng.random()

        def features(self, state):
            return [1.0]

    train(Risk(), episodes=40, seed=1).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    found, tests = model.estimate(model.curve[-1]), 10 * model.settings.test_episodes
    assert found.low == pytest.approx(1 - 1001 * (1 - 0.025 ** (1 / tests)), abs=0.3)
