import errno
import json
import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

import pytest

from mcts_server import InputError, Program, Replay, SimulatorError, Turn
from mcts_server.analysis import distil, play
from mcts_server.analysis.episodes.players import Episode, Players
from mcts_server.analysis.rule.tree import Leaf, Split
from mcts_server.simulators.interface import DEFAULT
from tests.analysis.toys import Nim
from tests.lending.programs.harness import Shop, command

QUICK = {"rounds": 1, "states": 100, "episodes": 200, "searched": 10, "iterations": 20, "seed": 1}


class Target(NamedTuple):
    range: float
    kind: str
    noise: float


class Shot:
    """One shot. The gun is best at a truck within 600 m, and the missile at anything else."""

    def initial_state(self, rng):
        return Target(rng.uniform(0, 1000), rng.choice(["tank", "truck"]), rng.random())

    def actions(self, target):
        return ["missile", "gun"] if target else []

    def step(self, target, weapon, rng):
        edge = 600 - target.range if target.kind == "truck" else -300
        return None, edge * (weapon == "gun") + rng.gauss(0, 50)

    def default_action(self, target, rng):
        return "missile"


def test_it_finds_the_best_rule_in_round_numbers_and_the_users_names():
    result = distil(Shot(), **QUICK | {"states": 200})
    first, otherwise = result.text.split("\n")
    assert first == 'With kind "truck" and range at most 600, choose gun.'
    assert otherwise == "Otherwise, or where that is not allowed, do as the script does."
    assert result.gain.low < 0.5 * 0.6 * 300 < result.gain.high
    assert result.policy(Target(599.0, "truck", 0), Random()) == "gun"
    assert result.policy(Target(601.0, "truck", 0), Random()) == "missile"
    assert "A rule of 3 leaves beats the script" in result.html()


def test_a_few_costly_states_outweigh_many_close_calls():
    class Lopsided(Shot):
        def step(self, target, weapon, rng):
            return None, (weapon == "gun") * (50 if target.range < 200 else -1)

    assert distil(Lopsided(), 1, **QUICK).text.startswith("Always choose gun.")


def test_it_says_so_if_the_script_cannot_be_beaten():
    class Even(Shot):
        def step(self, target, weapon, rng):
            return None, rng.gauss(0, 1) * (1 if weapon == "gun" else -1) - 0.2 * (weapon == "gun")

    result = distil(Even(), **QUICK)
    assert result.finding.startswith("No rule was found that clearly beats the script.")
    assert "No rule was found" in result.html()


@pytest.mark.parametrize(
    ("odd", "limit", "words"),
    [
        (None, 0, "no range"),
        (None, 600, "range at most 600 (or unknown)"),
        (math.inf, 0, "range infinite"),
        (math.inf, -600, "range above 600 (or infinite)"),
    ],
)
def test_the_words_say_where_a_missing_or_infinite_feature_leads(odd, limit, words):
    class Patchy(Shot):
        def initial_state(self, rng):
            return Target(rng.choice([odd, 300, 600, 900]), "tank", 0)

        def step(self, target, weapon, rng):
            good = target.range == odd or (limit and (target.range <= abs(limit)) == (limit > 0))
            return None, (weapon == "gun") * (1 if good else -1)

    result = distil(Patchy(), 2, **QUICK | {"states": 30, "episodes": 30})
    assert result.text.startswith(f"With {words}, choose gun.")
    assert result.policy(Target(odd, "tank", 0), Random()) == "gun"
    assert result.policy(Target(1e6, "tank", 0), Random()) == ("gun" if limit < 0 else "missile")


def test_a_rule_reads_the_members_of_a_set():
    class Spotted(Shot):
        def initial_state(self, rng):
            return Target(0, frozenset([rng.choice(["tank", "truck", "jeep"])]), 0)

        def step(self, target, weapon, rng):
            return None, (weapon == "gun") * (-1 if "tank" in target.kind else 1)

    result = distil(Spotted(), **QUICK | {"states": 30, "episodes": 30})
    assert "With no kind.tank, choose gun." in result.html()


def test_a_gain_that_is_the_same_in_every_run_is_stated():
    class Sure(Shot):
        def step(self, target, weapon, rng):
            return None, 5 * (weapon == "gun")

    assert distil(Sure(), **QUICK | {"states": 10}).finding.startswith(
        "A rule of 1 leaf changes the mean return by +5 (in every run), over 200 fresh runs."
    )


def test_a_constant_rule_is_played_though_the_examples_speak_against_it():
    """Once the search has fired the gun, it finds the missile far better. Two guns still pay."""

    class Twice(Shot):
        def initial_state(self, rng):
            return ()

        def actions(self, fired):
            return ["missile", "gun"] if len(fired) < 2 else []

        def step(self, fired, weapon, rng):
            pays = {("gun", "missile"): 10, ("gun", "gun"): 2, ("missile", "gun"): 6}
            return (*fired, weapon), pays.get((*fired, weapon), 0)

    result = distil(Twice(), 1, **QUICK | {"states": 4, "episodes": 10})
    assert sum(e.gains[Leaf('"gun"', "choose gun")] for e in result.examples) < 0
    assert result.text.startswith("Always choose gun.") and result.by_size[1].value.mean == 2


def test_the_files_are_written_though_nobody_reads_the_output(mcts, tmp_path, monkeypatch):
    def closed(*_, **__):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr("mcts_server.cli.distil.echo", closed)
    mcts("distil", "forks", "--rounds=1", "--states=2", "--episodes=2", "--out", tmp_path)
    assert (tmp_path / "rule.json").exists()


def test_the_rule_is_the_next_rounds_rollout():
    """Only the last of three steps pays, and this search looks no further than its rollouts."""

    class Stairs:
        def reset(self, seed):
            self.stair, self.rng = seed % 3, Random(seed)
            return self.turn(0)

        def reseed(self, seed):
            self.rng = Random(seed)

        def step(self, action):
            self.stair += 1 if action == "climb" else 10
            return self.turn(10 * (self.stair == 3) - (action == "climb") + self.rng.random())

        def turn(self, reward):
            return Turn(["leave", "climb"] * (self.stair < 3), reward, self.stair, "leave")

    result = distil(Replay(Stairs(), 0, decisions=1), **QUICK | {"rounds": 2, "states": 12})
    first, *_, last = (
        {leaf.words: gain for leaf, gain in example.gains.items()}["choose climb"]
        for example in result.examples
        if example.features["observation"] == 0
    )
    assert first < 0 and last > 7


class Blind(Shot):
    def observe(self, target, player):
        return target and target._replace(kind="?")

    def resample(self, seen, rng):
        return seen and seen._replace(kind=rng.choice(["tank", "truck"]))


def test_a_rule_reads_only_what_is_observed():
    result = distil(Blind(), **QUICK)
    assert result.rule.features == ["range"]
    assert result.gain.low < 0.3 * 300 / 4 < result.gain.high


def test_features_that_hold_a_secret_are_refused():
    class Peeking(Blind):
        feature_names = ("armour",)

        def features(self, target):
            return [target.kind == "tank"]

    with pytest.raises(SimulatorError, match="'armour' changes when the secrets are drawn again"):
        distil(Peeking(), **QUICK)


def test_each_part_of_a_joint_action_follows_one_rule():
    class Battery:
        def initial_state(self, rng):
            return tuple(rng.randrange(10) for _ in range(3))

        def actions(self, ranges):
            return [(f"Gun {len(ranges)}", order) for order in ("hold", "fire") if ranges]

        def step(self, ranges, action, rng):
            return ranges[1:], (action[1] == "fire") * (3.5 - ranges[0])

        def pending(self, ranges):
            return 0 < len(ranges) < 3

        def default_action(self, ranges, rng):
            return self.actions(ranges)[0]

    result = distil(Battery(), **QUICK | {"iterations": 100})
    assert result.text.startswith("With state[0] at most 3, choose fire.")
    assert result.policy((2, 9), Random()) == ("Gun 2", "fire")
    assert result.gain.low < 3 * 0.8 < result.gain.high


def test_in_a_game_the_rule_is_the_first_players_alone():
    result = distil(Nim(7), **QUICK | {"iterations": 200, "states": 40})
    assert result.value.mean == 1 > result.script.value.mean
    assert result.notes[0] == "The rule is for player 0, against the policy random."


def test_a_lent_model_a_program_and_other_workers_give_one_result():
    options = QUICK | {"rounds": 2, "states": 12, "episodes": 20, "searched": 2}
    found = distil(Shop(), 2, **options).json()
    with Program(command()) as program:
        assert distil(program, 2, **options).json() == found
    assert distil(Shop(), 2, workers=2, **options).json() == found


def test_a_batch_program_earns_what_the_rule_does_line_by_line(tmp_path):
    options = {"rounds": 2, "states": 1, "episodes": 2, "searched": 2, "iterations": 3, "seed": 1}
    with Program(command(), batch=True) as program:
        result = distil(Replay(program, 0, hindsight=True), 1, **options)
    result.export(tmp_path)
    assert result.gain.mean > 0
    assert play(Shop(), tmp_path / "rule.json", episodes=2, seed=1).mean == result.value.mean


def test_the_commands_file_earns_what_its_report_says(mcts, tmp_path):
    quick = [f"--{name}={value}" for name, value in QUICK.items()]
    found = json.loads(mcts("distil", "forks", *quick, "--out", tmp_path, "--json").stdout)
    again = "--episodes", 200, "--seed", 1, "--json"
    played = json.loads(mcts("run", "forks", "--policy", tmp_path / "rule.json", *again).stdout)
    assert played["mean"] == pytest.approx(found["rule"]["mean"])
    assert found["rule"]["gain"]["low"] > 0

    (tmp_path / "rule.py").write_text("edited")
    assert "rule.py would be lost" in mcts("distil", "forks", "--out", tmp_path).stderr


def test_a_scenario_gets_a_rule_in_a_commanders_words():
    result = distil("examples/scenarios/outpost.xml", 4, **QUICK | {"iterations": 100})
    assert "is for Blue. What the enemy really does: scripted." in result.html()
    assert result.gain.low > 0.1
    assert "choose" not in result.text and "Directive" not in result.html()

    # A unit, which is not the first part, follows a rule in machine code as it does in Python.
    withdraw = Leaf('["withdraw", null, null, 1.0]')
    rule = replace(result.rule, tree=Split("the part's strength", 1, Leaf(), withdraw), optional=())
    players = Players(result.environment.simulator, DEFAULT, rule=rule)
    episode, policy = Episode(players, 1), replace(result, rule=rule).policy
    compiled = players.environment.policy()
    moves = [episode.environment.complete(episode.state, (), p) for p in (policy, compiled)]
    assert moves[0].action == moves[1].action
    assert [part.kind for part in moves[0].action[1:]].count("withdraw") > 1


@pytest.mark.parametrize(
    ("simulator", "options", "cause"),
    [
        (Shot(), {"leaves": 0}, "leaves must be a whole number"),
        (Shot(), {"searched": 201}, "searched must be a whole number from 2 to 200"),
        (Shot(), {"client": object()}, "only a lent simulator"),
        (Nim(1), {}, "never has a choice"),
    ],
)
def test_bad_requests_name_their_cause(simulator, options, cause):
    with pytest.raises(InputError, match=cause):
        distil(simulator, **QUICK | options)
