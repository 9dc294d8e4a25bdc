"""A rule chooses alike in memory, from its file, compiled, and as exported source."""

import json
import runpy
import shutil
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, IntEnum
from random import Random

import numpy as np
import pytest

from mcts_server import Compiled, InputError, Struct
from mcts_server.analysis import play
from mcts_server.analysis.episodes.players import Players
from mcts_server.analysis.rule.export import java_source, python_source
from mcts_server.analysis.rule.features import flattened
from mcts_server.analysis.rule.file import read_rule, rule_json
from mcts_server.analysis.rule.tree import ENDLESS, Leaf, Rule, Split, to_text
from mcts_server.simulators.interface import DEFAULT

NAMES = ['say "when"', "a\\u000ab */", "{tree}\n'", "größe 🎯"]
ACTIONS = [*NAMES, 3, 0.5, ["attack", "R2"]]


def random_tree(rng, depth, names=NAMES, values=(-1, 2, 0.25, *NAMES[:2]), actions=ACTIONS):
    if not depth:
        action = rng.choice([None, *actions])
        return Leaf() if action is None else Leaf(to_text(action), f"do {action}")
    yes, no = (random_tree(rng, depth - 1, names, values, actions) for _ in range(2))
    return Split(rng.choice(names), rng.choice(values), yes, no)


def cases(named_parts):
    """A rule; and features, legal actions and the index of the rule's choice."""
    rng, found = Random(int(named_parts)), []
    choices = [["hold"], ["attack", "R2"], ["attack", 3]] if named_parts else ACTIONS
    rule = Rule(
        random_tree(rng, 6, actions=choices), named_parts=named_parts, optional=tuple(NAMES[1:])
    )
    for _ in range(100):
        seen = {n: rng.choice([-2, 0.25, 2, 2.5, True, *NAMES[:2]]) for n in rng.sample(NAMES, 3)}
        seen.setdefault(NAMES[0], 1)
        legal = rng.sample(choices, len(choices) - 1)
        legal = [["B1", *choice] for choice in legal] if named_parts else legal
        found.append((seen, legal, rule.place(flattened(seen), legal)))
    assert len({index for *_, index in found}) > 2
    return rule, found


both = pytest.mark.parametrize("named_parts", [False, True])


@both
def test_the_file_and_the_python_function(named_parts, tmp_path):
    rule, found = cases(named_parts)
    (tmp_path / "rule.json").write_text(json.dumps(rule_json(rule)), "utf-8-sig")
    assert read_rule(tmp_path / "rule.json") == rule
    (tmp_path / "rule.py").write_text(python_source(rule), "ascii")
    choose = runpy.run_path(tmp_path / "rule.py")["choose"]
    for seen, legal, index in found:
        assert choose(seen, legal, "script") == [*legal, "script"][index]
    with pytest.raises(KeyError, match="when"):
        choose({}, ACTIONS, "script")


@pytest.mark.skipif(not shutil.which("jython"), reason="Jython is missing")
def test_the_function_in_jython(tmp_path):
    rule, found = cases(False)
    (tmp_path / "rule.py").write_text(python_source(rule), "ascii")
    code = "import json, sys, rule; print([l.index(rule.choose(s, l, None)) if i >= 0 else -1 - "
    code += "(rule.choose(s, l, None) is not None) for s, l, i in json.load(sys.stdin)])"
    words = {"input": json.dumps(found), "text": True, "cwd": tmp_path}
    printed = subprocess.check_output(["jython", "-c", code], **words)
    assert json.loads(printed) == [index for *_, index in found]


def java(value):
    if isinstance(value, dict):
        return f"Map.of({', '.join(java(item) for pair in value.items() for item in pair)})"
    return f"List.of({', '.join(map(java, value))})" if type(value) is list else json.dumps(value)


@both
@pytest.mark.skipif(not shutil.which("javac"), reason="a JDK is missing")
def test_the_java_method(named_parts, tmp_path):
    rule, found = cases(named_parts)
    calls = "".join(f"show({java(seen)}, {java(legal)});" for seen, legal, _ in found)
    main = f"""public static void main(String[] words) {{ {calls} }}
        static void show(Map<String, ?> seen, List<?> legal) {{
            System.out.println(legal.indexOf(Rule.<Object>choose(seen, legal, "script")));
        }} }}"""
    (tmp_path / "Rule.java").write_text(java_source(rule).rstrip()[:-1] + main, "ascii")
    printed = subprocess.check_output(["java", "-XX:TieredStopAtLevel=1", tmp_path / "Rule.java"])
    assert list(map(int, printed.split())) == [index for *_, index in found]


@pytest.mark.skipif(not shutil.which("javac"), reason="a JDK is missing")
def test_java_knows_an_action_by_its_value_and_refuses_a_number_as_text(tmp_path):
    wanted = [{"weapon": "gun", "rounds": 2}, 0.0001, 1e7, [None], 2**60 + 1]
    tree = Split("x", -ENDLESS, Leaf(to_text(wanted)), Leaf())
    main = """public static void main(String[] words) {
        Map<String, Object> gun = new java.util.LinkedHashMap<>(Map.of("weapon", "gun"));
        gun.put("rounds", 2.0);
        List<Object> legal = new ArrayList<>();
        for (long id : new long[] {1L << 60, (1L << 60) + 1}) {
            legal.add(List.of("B, 1", gun, 1e-4, 1e7, new String[] {null}, id));
        }
        System.out.println(legal.indexOf(choose(Map.of("x", 900), legal, null)));
        choose(Map.of("x", "900"), legal, null); } }"""
    source = java_source(Rule(tree, named_parts=True)).rstrip()[:-1] + main
    (tmp_path / "Rule.java").write_text(source, "ascii")
    command = ["java", "-XX:TieredStopAtLevel=1", tmp_path / "Rule.java"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == "1\n" and "not the text 900" in done.stderr


def exported(rule):
    exec(python_source(rule), names := {})
    return names["choose"]


@pytest.mark.parametrize("kind", [Enum, IntEnum])
def test_the_python_function_reads_features_as_the_rule_does(kind):
    rule = Rule(Split("road", "MINED", Split("x", 600, Leaf("1"), Leaf()), Leaf()))
    seen = {"road": kind("Road", "MINED").MINED, "x": Decimal(900)}
    assert exported(rule)(seen, [0, 1], 0) == rule.place(flattened(seen), [0, 1]) == 1
    with pytest.raises(TypeError, match="not the text '900'"):
        exported(rule)(seen | {"x": "900"}, [0, 1], 0)


def test_a_set_is_known_by_its_members_in_any_order():
    @dataclass
    class Volley:
        guns: frozenset

    one, other = frozenset([0, 8]), frozenset([8, 0])
    assert str(one) != str(other)
    for stored, legal in (one, other), (Volley(one), Volley(other)):
        rule = Rule(Leaf(to_text(stored)))
        assert rule.place({}, [legal]) == 0 and exported(rule)({}, [legal], None) is legal
    assert flattened({"seen": {"tank", 3}}) == {"seen.tank": 1, "seen[3]": 1}
    rule = Rule(Split("seen.tank", -ENDLESS, Leaf("1"), Leaf()), optional=("seen.tank",))
    with pytest.raises(TypeError, match="each member of 'seen'"):
        exported(rule)({"seen": {"tank"}}, [0, 1], 0)


class Duel(Compiled):
    """Two players push a marker. The longest push is legal only on even turns."""

    labels, players = (1, 2, 3), 2
    feature_names, feature_count = ("turn", "marker"), 2
    blank = Struct(turn=0, marker=0.0)

    def start(self, state, rng):
        state.marker = rng.uniform(-3, 3)

    def legal(self, state, out):
        out[0], out[1], out[2] = 0, 1, 2
        return 0 if state.turn == 8 else 3 - state.turn // 2 % 2

    def mover(self, state):
        return state.turn % 2

    def apply(self, state, action, rng):
        state.marker += (action + rng.random()) * (1 - 2 * (state.turn % 2))
        state.turn += 1
        return state.marker, -state.marker

    def policy(self, state, rng):
        return rng.randrange(2)

    def encode(self, state, out):
        out[0], out[1] = state.turn, state.marker


@pytest.mark.parametrize("script", ["scripted", "random"])
def test_machine_code_plays_the_runs_that_python_does(script):
    for seed in range(5):
        tree = random_tree(Random(seed), 4, ["turn", "marker", "absent"], [-1, 2, 0.5], [1, 2, 3])
        compiled, plain = (
            Players(model, DEFAULT, rule=Rule(tree, script, optional=("absent",)))
            for model in (Duel(), Duel().using(feature_names=()))
        )
        assert compiled.environment.traits.compiled and not plain.environment.traits.compiled
        one, other = (players.play(np.arange(20)).returns for players in (compiled, plain))
        assert one.tolist() == other.tolist()


def test_features_have_the_names_of_fields():
    @dataclass
    class Unit:
        fuel: np.float32
        posture: Enum
        target: None = None

    unit = Unit(np.float32(0.5), Enum("Posture", "HOLD").HOLD)
    seen = {"own": unit, "queues": np.array([4, 5]), "jammed": True, "range": float("nan")}
    assert flattened(seen) == {
        "own.fuel": 0.5,
        "own.posture": "HOLD",
        "queues[0]": 4,
        "queues[1]": 5,
        "jammed": 1,
    }


def test_the_words_put_the_tests_of_one_feature_together():
    fire = Leaf('"fire"', "fire")
    near = Split("range", 200, Split("kind", "tank", Leaf(), fire), Leaf())
    assert Rule(Split("range", 1500, Leaf(), near), "random").text == (
        'With range above 200 but at most 1,500 and kind not "tank", fire.\n'
        "Otherwise, or where that is not allowed, choose at random."
    )


def test_the_words_of_a_feature_that_is_a_number_or_text():
    fire = Leaf('"fire"', "fire")
    tree = Split("range", "far", Leaf(), Split("range", 500, fire, fire))
    assert Rule(tree, optional=("range",)).text.split("\n")[:2] == [
        "With range above 500, fire.",
        'With range at most 500 but not "far" (or unknown), fire.',
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("mcts-server rule", "other", "not a rule"),
        ('"above": 2', '"above": "2"', "is not a node"),
        ('"above": 2', '"above": NaN', "is not a node"),
        ('"above": 2', '"below": 2', "is not a node"),
        ('"above": 2', '"above": 2,', "cannot be read as JSON"),
        ('"marker"', '"makrer"', "'makrer'. Did you mean 'marker'"),
        ('"scripted"', '"cautious"', "unknown policy 'cautious'"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(old, new, cause, tmp_path):
    rule = Rule(Split("marker", 2, Leaf("1", "choose 1"), Leaf()))
    (tmp_path / "rule.json").write_text(json.dumps(rule_json(rule)).replace(old, new))
    with pytest.raises(InputError, match=cause):
        play(Duel(), tmp_path / "rule.json")
