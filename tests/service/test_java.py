"""The Java client, its example and Jython get the answers that Python gets."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mcts_server import Advisor, Program, Replay, Turn, search
from mcts_server.analysis import distil
from mcts_server.records import read_record, replay
from mcts_server.statistics import estimate
from tests.lending.faults import closed_and_running
from tests.service.harness import ROOT, SCENARIO, TOKEN, eventually, log_of, logged, running
from tests.service.jython_walk import Walk

NEEDED = {
    "default-jdk-headless": shutil.which("javac"),
    "protobuf-compiler": shutil.which("protoc"),
    "protobuf-compiler-grpc-java-plugin": shutil.which("grpc_java_plugin"),
    "libgrpc-java": Path("/usr/share/java/grpc-netty.jar").exists(),
    "libperfmark-java": Path("/usr/share/java/perfmark-api.jar").exists(),
    "libnetty-tcnative-java": Path("/usr/share/java/netty-tcnative.jar").exists(),
}
MISSING = ", ".join(package for package, found in NEEDED.items() if not found)
pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"Debian packages are missing: {MISSING}")
HERE = Path(__file__).parent
QUICK = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def run(*words, **how):
    command = list(map(str, words))
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | QUICK, timeout=240, **how
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def jars(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    run("sh", ROOT / "clients/java/build.sh", folder)
    return folder


@pytest.fixture(scope="module")
def path(jars):
    """The class path of the client and of the tests' own programs."""
    path = f"{jars / 'mcts-client.jar'}:{jars}"
    run("javac", "-encoding", "UTF-8", "-cp", path, "-d", jars, *HERE.glob("*.java"))
    return path


class Convoy:
    """The example's model, written again for Python, with the arithmetic of SplittableRandom."""

    def reset(self, seed):
        self.counter, self.leg, self.trucks = seed, 0, 6
        return self.junction(0)

    def reseed(self, seed):
        self.counter = seed
        if not self.scouted:
            self.ambush = self.random() < (0.05, 0.4, 0.8)[self.leg]

    def random(self):
        z = self.counter = (self.counter + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return ((z ^ z >> 31) >> 11) / 2**53

    def junction(self, seconds):
        self.scouted = False
        self.reseed(self.counter)
        return self.turn(seconds)

    def turn(self, seconds):
        road = ("ambush" if self.ambush else "clear") if self.scouted else "unknown"
        actions = ["road", "track", "scout"][: 3 - self.scouted]
        return Turn(actions, -seconds / 3600, [self.leg, self.trucks, road], "road")

    def step(self, action):
        if action == "scout":
            self.scouted = True
            return self.turn(900)
        if action == "road" and self.ambush:
            self.trucks -= sum(self.random() < 0.4 for _ in range(self.trucks))
        self.leg, seconds = self.leg + 1, 1200 if action == "road" else 4800
        if self.leg < 3 and self.trucks:
            return self.junction(seconds)
        return Turn([], self.trucks - seconds / 3600)


def test_an_exported_rule_earns_in_the_example_what_its_report_says(jars, client, tmp_path):
    path, sources = f"{jars / 'convoy.jar'}:{tmp_path}", ROOT / "clients/java/example/rule"
    run("javac", "-cp", path, "-d", tmp_path, sources / "Lines.java")
    quick = {"rounds": 1, "states": 20, "episodes": 100, "searched": 2, "iterations": 40, "seed": 1}
    with Program(["java", "-cp", path, "Lines"]) as program:
        result = distil(program, 3, client=client, **quick)
    result.export(tmp_path)
    run("javac", "-cp", path, "-d", tmp_path, tmp_path / "Rule.java", sources / "Kept.java")
    printed = run("java", "-cp", path, "Kept", input="\n".join(map(str, range(20_000))))
    earned = np.mean(list(map(float, printed.split())))
    assert result.gain.low > 0 and result.value.low < earned < result.value.high


def test_the_example_gets_the_answers_of_python_and_writes_its_reports(
    jars, server, client, records, tmp_path
):
    seed, since = 2**63 + 1, len(log_of(server))
    printed = run("java", "-jar", jars / "convoy.jar", server.address, seed, cwd=tmp_path)
    logged(server, since, goal="compare")
    asked = [read_record(records / e["record"]) for e in log_of(server)[since:] if "record" in e]

    convoy, history = Convoy(), []
    searches = [r.result for r in asked if getattr(r.request, "goal", None) == "decide"]
    for result, action in zip(searches, re.findall(r"}: (\w+), worth", printed), strict=True):
        same = {"iterations": 1000, "seed": result["seed"]}
        ours = client.search(Replay(convoy, seed, history), **same)
        assert [(o["action"], o["visits"], o["mean"]) for o in result["options"]] == [
            (o.action, o.visits, pytest.approx(o.mean)) for o in ours.options
        ]
        assert action == ours.action
        history.append(action)
    assert len(history) >= 3
    convoy.step(history[-1])
    assert f"{convoy.trucks} trucks arrive (seed {seed})" in printed

    (decide,) = (record for record in asked if record.task == "decide")
    ours = client.decide(
        decide.request.document, orders=["attack", "hold"], iterations=1000, seed=seed
    )
    assert f"a reward of {ours['value']:.4f}" in printed
    assert all(
        f"{order['unit']}: {order['kind']} {order['target'] or ''}" in printed
        for order in ours["orders"]
    )
    allocations = [record.request for record in asked if record.task == "allocate"]
    assert [len(request.dead) for request in allocations] == list(
        range(printed.count("killed") + 1)
    )
    values = [f"{client.allocate(r.file, dead=r.dead)['value']:.4f}" for r in allocations[:-1]]
    assert values == re.findall(r"probability (\S+)", printed)

    report = client.explain(Replay(convoy, seed), replications=300, iterations=200, seed=seed)
    assert f"report.html: {report.finding}" in printed
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "comparison.html: Search does better" in printed
    assert replay(asked[-1]) == []


@pytest.mark.skipif(not shutil.which("jython"), reason="Debian's jython is missing")
def test_jython_lends_a_simulator_and_runs_the_behaviours(jars, server, client):
    path = f"/usr/share/java/jython.jar:{jars / 'mcts-client.jar'}"
    scripts = HERE / "jython_walk.py", ROOT / "clients/java/example/behaviour.py"
    printed = run(
        "java", "-cp", path, "org.python.util.jython", "-B", *scripts, server.address, SCENARIO
    )
    options, _, orders = printed.partition("\n")

    walk = Walk()
    walk.turn, walk.discount = Turn, 0.5
    ours = client.search(Replay(walk, 7, [["go", 1]]), iterations=300, seed=3).options
    actions = ["stay", ["go", 1], 2]
    assert json.loads(options) == [
        [actions.index(o.action), o.visits, pytest.approx(o.mean)] for o in ours
    ]
    answers = client.allocate(SCENARIO), client.decide(SCENARIO, iterations=2000, seed=1)
    assert orders == "".join(answer["orders_xml"] for answer in answers)


class Rich:
    """The model of Features.java, written again for Python."""

    discount, return_range = 0.5, (-50, 50)

    def __init__(self, parts=2):
        self.parts = parts

    def reset(self, seed):
        self.made = self.clock = 0
        self.reseed(seed)
        return self.turn(0)

    def reseed(self, seed):
        self.dice = seed % 2147483646 + 1

    def step(self, action):
        self.dice = self.dice * 16807 % 2147483647
        self.clock, self.made = self.clock + self.made % 2 * (1 + action), self.made + 1
        return self.turn(action * (self.dice % 4 - 1))

    def turn(self, won):
        if self.made == 12:
            return Turn([], [won, -won], measures={"clock": self.clock})
        value = [1, -1] if self.made == 8 else None
        mover = self.made % self.parts > 0, self.made // self.parts % 2
        return Turn(
            [0, 1, 2], [won, -won], [self.made], 0, value, [1, 3, 2], *mover, time=self.clock
        )


def test_java_has_all_that_python_has(path, server, client):
    printed = run("java", "-cp", path, "Features", server.address)
    outcomes = dict(line.split(": ", 1) for line in printed.splitlines())
    options = {"iterations": 150, "bias": 0.5}
    points = {
        "whole": Replay(Rich(), 5, [1, 2]),
        "timed": Replay(Rich(), 5, [1, 2], lookahead_time=3),
        "wide": Replay(Rich(6), 5),
    }
    for name, point in points.items():
        ours = search(point, seed=1, **options)
        assert json.loads(outcomes[name]) == [
            [list(o.action), o.visits, pytest.approx(o.mean)] for o in ours.options
        ]
    ours = client.compare(Replay(Rich(), 5), episodes=2, iterations=16, bias=0.5, seed=1)
    assert json.loads(outcomes["compared"]) == ours.figures
    assert ours.figures["gain"]["low"] < -50  # after two episodes, nearly all is possible
    assert "Implement Stoppable" in outcomes["thrown"]
    assert outcomes["check"].startswith("All checks passed")

    model = Rich()
    with Advisor(Rich, seed=5, search_seed=1, copies=1, **options) as advisor:
        turn = model.reset(5)
        while turn.actions:
            turn = model.step(advisor.choose(turn))
    assert json.loads(outcomes["advised"]) == [*advisor.history, None]
    assert "the live run is not where its copies are" in outcomes["astray"]
    eventually(lambda: not running(int(outcomes["child"])))


@pytest.mark.skipif("SIMKIT_JAR" not in os.environ, reason="SIMKIT_JAR does not name Simkit's jar")
def test_search_beats_simkits_own_dispatcher(jars, server, tmp_path):
    path = f"{jars / 'mcts-client.jar'}:{os.environ['SIMKIT_JAR']}:{tmp_path}"
    run(
        "javac", "-cp", path, "-d", tmp_path, *(ROOT / "clients/java/example/simkit").glob("*.java")
    )
    check, _, *rows = run("java", "-cp", path, "Main", server.address, 40, 100).splitlines()
    assert check.startswith("All checks passed")
    script, _, searched = np.loadtxt(rows, delimiter=",").T
    assert estimate(script - searched).low > 0


def test_faults_seeds_and_access_in_java(path, server, guarded, vacant_address, keys, tmp_path):
    addresses = server.address, guarded.address, vacant_address
    printed = run("java", "-cp", path, "Checks", *addresses, keys, TOKEN, tmp_path)
    assert closed_and_running(tmp_path) == (2, 0)
    outcomes = dict(line.split(": ", 1) for line in printed.splitlines())
    expected = {
        "choice": "1",
        "seed": str(2**64 - 1),
        "zero": "0",
        "stop": "CUTOFF_CANCEL",
        "history": "ABORTED .*step 0 of the history.*",
        "throw": "ABORTED ArithmeticException .*out of fuel.*",
        "drift": "ABORTED .*does not repeat itself: at step 0.*",
        "hang": "ABORTED .*seems to hang.*",
        "exit": "ABORTED .*status 7.*",
        "again": "5",
        "timed": "true",
        "xml": "INVALID_ARGUMENT .*line 1.*",
        "deadline": "CUTOFF_DEADLINE",
        "vacant": f"UNAVAILABLE .*no answer from {vacant_address}.*",
        "tls": '{"iterations": 1, .*',
        "tokenless": "UNAUTHENTICATED .*",
        "nameless": "UNAVAILABLE .*",
    }
    assert {k: outcomes[k] for k, v in expected.items() if not re.fullmatch(v, outcomes[k])} == {}
