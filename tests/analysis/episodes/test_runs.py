import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_server import Error, hookimpl, load_simulator
from mcts_server.analysis import play, write_csv
from mcts_server.analysis.episodes.play import in_blocks
from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.engine.playouts import playouts
from mcts_server.registry import registry
from mcts_server.samples import Sample
from tests.analysis.toys import Coin, Forks, LentForks, Nim, Peeker, Raid, near


def offer(**policies):
    class Plugin:
        @hookimpl
        def mcts_policies(self):
            return policies

    registry().add(Plugin(), "test")


@pytest.mark.parametrize("simulator", [Forks, LentForks])
@pytest.mark.parametrize(("policy", "truth"), [("scripted", 0.2), ("random", 0.475)])
def test_scripts_earn_what_they_should(simulator, policy, truth):
    outcome = play(simulator(), policy, episodes=1000, seed=1)
    assert near(outcome, truth)
    assert outcome.margin < 0.035
    assert (outcome.steps, outcome.episodes) == (3, 1000)


@pytest.mark.parametrize("simulator", [Forks, LentForks])
def test_search_finds_the_high_road_and_cannot_see_the_dice(simulator):
    outcome = play(simulator(), episodes=60, iterations=60, seed=2)
    assert 0.55 < outcome.mean < 0.9


def test_a_search_learns_what_it_observes():
    assert play(Coin(), episodes=4, iterations=300, seed=1).mean == pytest.approx(0.9)


def test_a_plugins_player_is_told_observations_and_never_the_state():
    told = []

    class Spy:
        def __init__(self, simulator, options):
            self.choices = iter(["peek", "heads"])

        def decide(self):
            return next(self.choices)

        def begin(self, observation):
            told.append(observation)

        def update(self, action, observation):
            told.append((action, observation))

    offer(spy=Spy)
    play(Coin(), "spy", episodes=20, seed=1)
    assert set(told) == {"nothing", ("peek", "heads"), ("peek", "tails")}


def test_an_illegal_choice_names_the_policy():
    with pytest.raises(Error, match=r"'peeker' chose 'peek' at step 0.*'low', 'high'"):
        play(Forks(), "peeker")


def test_the_first_player_is_scored_against_the_opponent():
    assert play(Nim(4), episodes=5, opponent="auto", iterations=200, seed=1).mean == 1
    assert play(Nim(3), episodes=5, opponent="auto", iterations=200, seed=1).mean == 0
    lucky = play(Nim(3), episodes=60, iterations=50, seed=1)  # a random opponent errs half the time
    assert near(lucky, 0.5)


def test_rewards_are_discounted_up_to_the_horizon():
    class Annuity:
        discount, horizon = 0.5, 3

        def initial_state(self, rng):
            return 0

        def actions(self, state):
            return [None]

        def step(self, state, action, rng):
            return state, 8

    for policy in "random", "uct":
        outcome = play(Annuity(), policy, episodes=2, iterations=5)
        assert (outcome.mean, outcome.steps) == (14, 3)


@pytest.mark.parametrize("policy", ["allocation", "random"])
def test_an_episode_of_joint_actions_meets_the_luck_of_its_playout(policy):
    simulator = load_simulator("firefight", duel="report")
    players = Players(simulator, policy)
    episodes = [Episode(players, seed) for seed in range(40)]
    bulk = playouts(simulator, np.arange(40), policy=policy)
    assert [episode.finish() for episode in episodes] == bulk.returns[:, 0].tolist()
    assert [episode.time for episode in episodes] == bulk.steps.tolist()


def test_the_command_gives_the_published_value_of_the_duel(mcts):
    words = "run firefight --set duel=report --policy allocation --episodes 1e5 --seed 1 --json"
    found = json.loads(mcts(*words.split()).stdout)
    assert found["mean"] == pytest.approx(0.2531738132385121, abs=0.005)
    assert found["high"] - found["low"] == pytest.approx(0.0054, abs=0.0001)
    assert found["episodes"] == 100_000


@given(st.lists(st.integers(1, 19_999), unique=True))
def test_blocks_do_not_depend_on_how_the_runs_arrive(cuts):
    pieces = np.split(np.arange(20_000.0), sorted(cuts))
    blocks = list(in_blocks(Sample(piece, piece, {"twice": 2 * piece}) for piece in pieces))
    assert [len(block.returns) for block in blocks] == [8192, 8192, 3616]
    assert (Sample.join(blocks).measures["twice"] == 2 * np.arange(20_000)).all()


def test_a_drawn_seed_repeats_the_run():
    outcome = play("bet", "bold")
    assert play("bet", "bold", seed=outcome.seed) == outcome


def test_a_stopped_run_gives_the_episodes_so_far():
    outcome = play("bet", "bold", episodes=10**9, watch=lambda progress: progress.done > 0)
    assert 0 < outcome.episodes < 10**9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bett", "Did you mean 'bet'?"),
        ("bet --policy blod", "Did you mean 'bold'?"),
        ("bet --opponent randon", "Did you mean 'random'?"),
        ("bet --set egde=1", "Did you mean 'edge'?"),
        ("bet --policy learned", "mcts train"),
        ("bet --episodes 0", "episodes must be"),
        ("bet --workers 0", "workers must be"),
        ("bet --side Blue", "side applies to a scenario file"),
        ("missing.xml", "missing.xml: No such file"),
    ],
)
def test_bad_input_is_refused_with_its_cause(mcts, words, message):
    result = mcts("run", *words.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_agent_gets_the_measures_of_the_script_that_chooses_alike():
    class Hasty(Peeker):
        def decide(self):
            return "haste"

    offer(hasty=Hasty)
    assert play(Raid(), "hasty", seed=1).measures == play(Raid(), "haste", seed=1).measures


def test_measures_match_their_closed_forms():
    found = play(Raid(), "haste", episodes=400, seed=1).measures
    truths = {"own_losses": 1.6, "enemy_losses": 1.2, "exchange_ratio": 0.75, "unhurt_at": 10.5}
    assert all(near(found[name], truth) for name, truth in truths.items())
    assert found["unhurt_at"].count == pytest.approx(400 * 0.6**4, abs=20)


def test_out_has_a_row_for_each_run_that_adds_up_to_the_means(mcts, tmp_path):
    words = "run", "raid", "--policy", "care", "--episodes", 300, "--out", tmp_path
    found = json.loads(mcts(*words, "--json").stdout)
    runs = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert [row["run"] for row in runs] == [str(number) for number in range(1, 301)]
    assert np.mean([int(row["return"]) for row in runs]) == pytest.approx(found["mean"])
    times = [float(row["unhurt_at"]) for row in runs if row["unhurt_at"]]
    assert np.mean(times) == pytest.approx(found["measures"]["unhurt_at"]["mean"])
    assert "Exchange ratio" in mcts(*words).stdout


def test_a_stop_does_not_wait_for_the_end_of_a_search():
    with pytest.raises(Error, match="before an episode had ended"):
        play("bet", "uct", iterations=10**9, watch=lambda progress: progress.seconds > 0.1)


def test_control_characters_and_formulas_stay_text_in_a_table(tmp_path):
    write_csv(tmp_path / "t.csv", ["a\x1b[2J"], [["\x9b31m"], ["=1+1"], ["\r=1"], [-1]])
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == [r"a\x1b[2J", r"\x9b31m", "'=1+1", r"\r=1", "-1"]
