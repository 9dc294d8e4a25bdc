"""An advisor's copies give the answers of one, and neither touch the live run nor outlive it."""

import os
import subprocess
import sys
from functools import partial
from random import Random
from types import ModuleType

import psutil
import pytest

from benchmarks.lending.queues import Queues
from mcts_server import Advisor, Copies, Error, InputError, LimitError, Replay, Turn, search
from tests.lending.models import Counter, Global, Looping, Saving, Squad
from tests.service.harness import ROOT, eventually, running


def live(model, seed, choose):
    turns = [model.reset(seed)]
    while len(turns[-1].actions):
        turns.append(model.step(choose(turns[-1])))
    return turns


def workers():
    children = psutil.Process().children()
    return {c for c in children if running(c.pid) and "spawn_main" in " ".join(c.cmdline())}


@pytest.fixture(scope="module")
def advisor():
    with Advisor(Global, seed=3, copies=2, iterations=24) as shared:
        yield shared


def test_a_live_run_is_the_same_with_and_without_searches(advisor):
    advisor.restart(4)
    assert live(Global(), 4, advisor.choose) == live(Global(), 4, lambda turn: turn.default)
    assert advisor.history == [1] * 4


class Gamble:
    """The script takes a sure 0.8. A gamble pays 1, but one time in ten it loses 10."""

    def reset(self, seed):
        self.reseed(seed)
        return Turn(["sure", "gamble"], default="sure")

    def step(self, action):
        return Turn([], 0.8 if action == "sure" else -10 if self.rng.random() < 0.1 else 1)

    def reseed(self, seed):
        self.rng = Random(seed)


def test_a_few_lucky_runs_do_not_make_it_gamble():
    chosen = []
    with Advisor(Gamble, seed=0, copies=1) as advisor:
        for seed in range(30):
            advisor.restart(seed)
            chosen.append(advisor.choose(Gamble().reset(seed)))
    assert chosen.count("gamble") <= 1


def test_a_different_present_is_refused_unless_the_advisor_is_told(advisor):
    for told in False, True:
        advisor.restart(4)
        model = Global()
        advisor.choose(model.reset(4))
        turn = model.step(0)
        if told:
            advisor.overrule(0)
            assert advisor.choose(turn) == 1
        else:
            with pytest.raises(Error, match=r"not where its copies are: at step 1, reward"):
                advisor.choose(turn)


def test_any_number_of_copies_anywhere_gives_one_decision():
    distributed = pytest.importorskip("distributed")
    make, options = partial(Saving, 20), {"iterations": 40, "seed": 1}
    expected = search(Replay(make(), 2, [1, 0]), **options)
    cluster = {"n_workers": 2, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    cluster["dashboard_address"] = "127.0.0.1:0"
    with distributed.Client(set_as_default=False, **cluster) as dask:
        for where in {"count": 2}, {"cluster": dask}:
            with Copies(make, **where) as copies:
                assert search(Replay(copies, 2, [1, 0]), **options) == expected


def test_a_late_decision_with_snapshots_takes_no_more_steps_than_an_early_one():
    make, steps = lambda: Looping(Saving(60, horizon=5)), []
    with Advisor(make, seed=1, copies=1, iterations=16) as advisor:

        class Counting:
            def choose(self, turn):
                action = advisor.choose(turn)
                steps.append(advisor.decision.steps)
                return action

        make().run(1, Counting())
    assert steps[1] == steps[50] == 1 + 16 * 5


def test_a_model_that_cannot_be_imported_goes_by_value(monkeypatch):
    module = ModuleType("loaded_from_a_file")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec((ROOT / "tests/lending/models.py").read_text(), vars(module))
    with Advisor(module.Saving, seed=1, copies=1) as advisor:
        assert advisor.choose(module.Saving().reset(1)) == 1


def test_a_joint_action_is_searched_once_and_given_part_by_part():
    with Advisor(Squad, seed=1, copies=1, iterations=400) as advisor:
        model = Squad()
        turn = model.step(advisor.choose(model.reset(1)))
        decision = advisor.decision
        assert (advisor.choose(turn), advisor.history) == ((1, 1), [(0, 0), (1, 1)])
        assert advisor.decision is decision


def test_a_killed_copy_is_replaced_and_changes_no_answer():
    before, options = workers(), {"iterations": 200, "seed": 1}
    with Copies(Counter, 2) as copies:
        killed = []

        def kill_one(progress):
            if not killed:
                killed.append(min(workers() - before, key=lambda worker: worker.pid))
                killed[0].kill()

        decision = search(Replay(copies, 1), watch=kill_one, **options)
    assert killed
    assert decision == search(Replay(Counter(), 1), **options)
    assert workers() == before


def test_a_model_that_ends_its_process_or_raises_is_named():
    class Fatal(Counter):
        def step(self, action):
            return os._exit(3) if self.length == 1 else 1 / 0

    before = workers()
    for length, error, message in (1, Error, "process ended"), (2, ZeroDivisionError, "zero"):
        with Advisor(partial(Fatal, length), 1, copies=1) as advisor:
            turn = Counter().reset(1)
            with pytest.raises(error, match=message):
                advisor.choose(turn)
    assert workers() == before


def test_killing_the_live_run_leaves_no_process_even_if_a_copy_hangs(tmp_path):
    script = tmp_path / "live.py"
    script.write_text(
        "import subprocess, sys, time\nfrom mcts_server import Advisor, Turn\n"
        "class Hanging:\n"
        "    def __init__(self):\n"
        "        subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])\n"
        "    def run(self, seed, decider): print(flush=True); time.sleep(600)\n"
        "Advisor(Hanging, seed=1, copies=2).choose(Turn([0, 1]))\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, cwd=ROOT) as parent:
        try:
            assert parent.stdout.readline() and parent.stdout.readline()
            children = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert len(children) >= 4
    eventually(lambda: not any(running(child.pid) for child in children))


@pytest.mark.parametrize(
    ("make", "arguments", "error", "message"),
    [
        (Counter(), {}, InputError, "function or class that makes"),
        (Counter, {"copies": 0}, InputError, "above 0"),
        (Counter, {"copies": 10**6}, LimitError, "limit of 1,024"),
        (Counter, {"patience": 0}, InputError, "patience must be"),
        (Counter, {"iteration": 5}, InputError, "Did you mean 'iterations'"),
        (Counter, {"iterations": -1}, InputError, "iterations must be"),
        (Counter, {"lookahead_time": 0}, InputError, "above 0"),
        (Counter, {"seed": "one"}, InputError, "whole number"),
        (Counter, {"search_seed": 0.5}, InputError, "seed must be"),
    ],
)
def test_refusals_come_before_any_process(make, arguments, error, message):
    before = workers()
    with pytest.raises(error, match=message):
        Advisor(make, **{"seed": 1} | arguments)
    assert workers() == before


def test_reports_and_forced_moves_need_no_copy_and_a_closed_advisor_says_so():
    with Advisor(Counter, seed=1) as advisor:
        assert advisor.choose(Turn([], 1.0)) is None
        assert advisor.choose(Turn(["only"])) == "only"
    with pytest.raises(InputError, match="closed"):
        advisor.choose(Turn([0, 1]))


class RareLoss(Gamble):
    """A sure 0.5 against 1, which one time in a hundred is -100. Later parts do nothing."""

    def __init__(self, noise, parts=1):
        self.noise, self.parts, self.return_range = noise, parts, (-101 - noise, 2 + noise)

    def reset(self, seed):
        self.taken = []
        return super().reset(seed)

    def step(self, action):
        self.taken.append(action)
        if len(self.taken) < self.parts:
            return Turn(["sure", "gamble"], default="sure", pending=True)
        gamble, noise = -100 if self.rng.random() < 0.01 else 1, self.rng.uniform(-1, 1)
        return Turn([], (0.5 if self.taken[0] == "sure" else gamble) + self.noise * noise)


@pytest.mark.parametrize("parts", [1, 4])
@pytest.mark.parametrize("noise", [0, 1e-6, 0.3, 5])
def test_a_stated_range_counts_though_returns_vary(noise, parts):
    for seed in range(15):
        decision = search(Replay(RareLoss(noise, parts), seed), iterations=100, seed=seed)
        assert (decision.action if parts == 1 else decision.action[0]) == "sure"
        assert decision.options[0].stderr > 1


def test_a_gain_is_taken_once_one_disaster_would_not_undo_it():
    def advice(**stated):
        vars(model := Queues(24)).update(stated)
        points = (Replay(model, seed, [0] * 3) for seed in range(40))
        return [search(point, iterations=400, seed=1).action for point in points]

    # The fast server is the gain, since the script takes it only if it is free.
    plain, ranged = advice(), advice(return_range=(-30, 0))
    assert all(
        with_range in (without, 0) for without, with_range in zip(plain, ranged, strict=True)
    )
    assert ranged.count(0) > 30
