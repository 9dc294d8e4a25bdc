import numpy as np
import pytest

from mcts_server.learning import Settings
from mcts_server.learning.network import EpisodeLog, add_episode, blank_network, evaluate

ROWS, WIDTH, PLAYERS = 3, 5, 2
SHAPES = {
    "memo": {"network": "memo", "hidden": (6,), "bounds": (-1, 3)},
    "plain": {"hidden": (7, 4)},
    "shared": {"shared": (6, 5), "hidden": (4,)},
}


def network(rng, **shape):
    settings = Settings(seed=0, teacher_episodes=0, batch=1, **shape)
    net = blank_network(settings, WIDTH if settings.shared else ROWS * WIDTH, PLAYERS)
    net.weights = rng.normal(0, 0.5, net.weights.shape)
    net.centre, net.gain = rng.normal(size=net.widths[0]), rng.uniform(0.5, 2, net.widths[0])
    net.offset, net.scale = -1.0, 4.0
    return net


def outputs(net, weights, features):
    """The same network in plain numpy, before its offset and scale."""
    rows = features.reshape(-1, net.widths[0])
    units = (rows[rows.any(axis=1)] - net.centre) * net.gain
    for layer, width in enumerate(net.widths[1:]):
        units = units.sum(axis=0) if layer == net.shared else units
        *slopes, bias = weights[net.first[layer] : net.first[layer + 1], :width]
        units, last = units @ np.array(slopes) + bias, layer == len(net.widths) - 2
        if net.bounded if last else net.classic:
            units = 1 / (1 + np.exp(-units))
        elif not last:
            units = np.maximum(units, 0)
    return units


def gradient(net, features):
    """Of each output by each weight, by finite differences."""
    weights = net.weights.astype(float)
    slopes = np.zeros((*weights.shape, PLAYERS))
    for place in np.ndindex(weights.shape):
        nudged = weights.copy()
        nudged[place] += 1e-6
        slopes[place] = (outputs(net, nudged, features) - outputs(net, weights, features)) / 1e-6
    return slopes


def value(net, features):
    evaluate(net, features, values := np.zeros(PLAYERS))
    return values


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_update_is_the_memos_sum_over_eligibility_traces(shape, bootstrap):
    rng, steps, decay = np.random.default_rng(1), 4, 0.7
    net = network(rng, **SHAPES[shape])
    features = rng.normal(size=(steps + 1, ROWS * WIDTH))
    features[1, WIDTH : 2 * WIDTH] = 0
    episode = EpisodeLog(
        buffer=np.zeros(0, np.int64),
        steps=steps,
        bootstrap=bootstrap,
        features=features,
        rewards=rng.normal(size=(steps, PLAYERS)),
        discounts=np.array([1.0, 0.9, 1.0, 0.9]),
        explored=np.array([False, False, bootstrap, False]),
    )
    add_episode(net, episode, decay, change := np.zeros_like(net.weights))

    values = [net.offset + net.scale * outputs(net, net.weights, row) for row in features]
    values[-1] *= bootstrap
    trace, expected = 0.0, 0.0
    for t in range(steps):
        trace = 0.0 if episode.explored[t] else trace + gradient(net, features[t])
        difference = episode.rewards[t] + episode.discounts[t] * values[t + 1] - values[t]
        expected += (trace * difference / net.scale).sum(axis=-1)
        trace *= decay * episode.discounts[t]
    assert abs(expected).max() > 0.01
    assert change == pytest.approx(expected, abs=1e-4 * abs(expected).max())


def test_shared_layers_ignore_the_order_of_rows_and_the_absent_ones():
    rng = np.random.default_rng(2)
    net, rows = network(rng, **SHAPES["shared"]), rng.normal(size=(ROWS, WIDTH))
    shuffled = np.vstack([rows[2], np.zeros(WIDTH), rows[0], rows[1]])
    assert value(net, shuffled.ravel()) == pytest.approx(value(net, rows.ravel()), rel=1e-5)
    assert value(net, rows[:2].ravel()) != pytest.approx(value(net, rows.ravel()), rel=1e-2)
