import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcts_server import Error
from mcts_server.analysis.episodes import specs
from mcts_server.analysis.study.definition import read_study
from mcts_server.errors import LimitError

HEAD = 'simulator = "bet"\npolicies = ["safe", "bold"]\n'
CLEAN = """\
title = "Bets"
simulator = "bet"
policies = ["safe", {name = "quick", policy = "auto", iterations = 10}]
episodes = 10000
precision = 0.5
[search]
exploration = 1.0
[set]
size = 2
[vary]
edge = {from = 0, to = 1, steps = 3}
noise = [1, 2]
[units]
edge = "m"
"""
SCENARIO = (
    f"scenario = '{Path('examples/scenarios/outpost.xml').resolve()}'\npolicies = ['random']\n"
)
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "# Étude\n\n" + CLEAN.replace("\n", "  \n\n\t").rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("10000", "10_000"),
        CLEAN.replace("10000", "1e4"),
        CLEAN.replace('"', "'"),
        CLEAN.replace("{from = 0, to = 1, steps = 3}", "[0.0, 0.5, 1.0]"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_study(study_file, text):
    assert read_study(study_file(text)).fingerprint == read_study(study_file(CLEAN)).fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "epsiodes = 5", "Did you mean 'episodes'?"),
        (HEAD + "Episodes = 5", "Did you mean 'episodes'?"),
        (HEAD + "[vari]", "Did you mean 'vary'?"),
        (HEAD.replace('"bet"', '"bat"'), "Did you mean 'bet'?"),
        (HEAD.replace("bold", "blod"), "Did you mean 'bold'?"),
        (HEAD.replace('"bold"', '{polcy = "bold"}'), "Did you mean 'policy'?"),
        (HEAD.replace('"bold"', '{policy = "bold", set.egde = 1}'), "Did you mean 'edge'?"),
        (HEAD.replace('"bold"', '{policy = "bold", set = 1}'), "must be a table"),
        (HEAD.replace('"bold"', '{policy = "bold", set.opponent = "a"}'), "no parameter"),
        (HEAD + "set.egde = 1", "Did you mean 'edge'?"),
        (HEAD + "vary.nois = [1]", "Did you mean 'noise'?"),
        (HEAD + "vary.iteration = [1]", "Did you mean 'iterations'?"),
        (HEAD + "search.iteration = 1", "Did you mean 'iterations'?"),
        (HEAD + "vary.edge = {form = 0, to = 1}", "Did you mean 'from'?"),
        (HEAD + "vary.edge = [1]\nunits.egde = 'm'", "Did you mean 'edge'?"),
        (HEAD + "[vary]\nedge = [1]\nepisodes = 5", "above the first [table]"),
        ("simulator = 'bet'\n[set]\npolicies = ['safe']", "above the first [table]"),
        (HEAD + "set.iterations = 5", "under [search]"),
        (HEAD + "search.seconds = 1", "use iterations"),
        (HEAD + "search.iterations = 0", "iterations must be"),
        (HEAD + "vary.edge = 1", "belongs under [set]"),
        (HEAD + "vary.edge = [1, 1]", "twice"),
        (HEAD + "vary.edge = {from = 0, to = 1}", "needs steps"),
        (HEAD + "vary.size = [1, 2.5]", "size must be a whole number"),
        (HEAD + "vary.edge = [1, nan]", "finite"),
        (HEAD + "vary.edge = [1]\nset.edge = 1", "both varied and set"),
        (HEAD + "precision = nan", "precision = nan"),
        (HEAD + "precision = 0,5", "line 3"),
        (HEAD + "episodes = '1.000'", "without quotes"),
        (HEAD + "title = “A”", "straight quotes"),
        (HEAD + 'model = "C:\\Users\\a.json"', "single quotes"),
        (HEAD + "scenario = 'a.xml'", "either simulator"),
        ("", "'policies' is missing"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ((HEAD + "title = 'é'").encode("cp1252"), "line 3 is not UTF-8"),
        (SCENARIO + "vary.weapon.mortar.rounds = [1]", "Did you mean 'mortars'?"),
        (SCENARIO + "vary.side.Blue.sensor_rang = [1]", "Did you mean 'sensor_range'?"),
        (SCENARIO + "set.entity.Guard.speed = -1", "entity.Guard.speed: the speed must"),
        (SCENARIO + "vary.opponent = ['reactiv']", "Did you mean 'reactive'?"),
        (SCENARIO + "vary.opponent = [1]", "opponent must be text"),
        (SCENARIO + "opponent = 'reactive'\nvary.opponent = ['uct']", "both varied and set"),
        (SCENARIO + "vary.course = ['none.xml']", "none.xml: No such file"),
        (SCENARIO + "vary.course = ['study.toml']", "XML"),
        (HEAD + "vary.course = ['study.toml']", "applies to a scenario file"),
        (SCENARIO + "terrain = 'study.toml'", "study.toml: "),
        (SCENARIO + "orders = ['attack', 'atack']", "Did you mean 'attack'?"),
        (SCENARIO + "assume = 'reactiv'", "Did you mean 'reactive'?"),
        (SCENARIO + "response = 'own_loses'", "Did you mean 'own_losses'?"),
        (SCENARIO + "vary.side.Red.count = [1, 1000000]", "limit"),
        (SCENARIO + "set.horizn = 1", "Did you mean 'horizon'?"),
    ],
)
def test_a_fault_is_refused_before_any_work(mcts, study_file, tmp_path, text, message):
    result = mcts("study", study_file(text), "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert "study.toml: " in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "text",
    [
        "#" * 2**21,
        "a = " + "[" * 100_000,
        "a = " + "[" * 50 + "]" * 50,
        "a." * 100_000 + "a = 1",
        "[" + '"a.b" . ' * 50_000 + "a]",
        HEAD + "[vary]\nedge = {from=0, to=1, steps=9999}\nnoise = {from=0, to=1, steps=9999}",
        HEAD + "".join(f"vary.x{number} = [1]\n" for number in range(101)),
    ],
    ids=["bytes", "brackets", "closed brackets", "dotted key", "quoted table", "points", "factors"],
)
def test_limits(study_file, text):
    with pytest.raises(LimitError, match="limit"):
        read_study(study_file(text))


def test_a_scenarios_capabilities_can_be_varied(study_file):
    vary = """[vary]
    weapon.mortars.max_range = {from = 4000, to = 5000, steps = 2}
    "weapon.mortars.kill_scale" = [2]
    side.Blue.sensor_range = [77]
    entity.Patrol.present = [false]"""
    *_, last = read_study(study_file(SCENARIO + vary)).trials.values()
    entities = last.simulator.build().scenario.by_id
    mortars = entities["Mortars"]
    assert mortars.weapons[0].kill_probability("Troops", 4900) == pytest.approx(0.08)
    assert (mortars.sensor_range, entities["Feint"].sensor_range) == (77, 900)
    assert "Patrol" not in entities


def test_a_rules_parameters_can_be_varied(study_file, monkeypatch):
    rules, build = [], specs.simulator

    def simulator(request, scenario, **keywords):
        rules.append(scenario.rules)
        return build(request, replace(scenario, rules={}), **keywords)

    monkeypatch.setattr(specs, "simulator", simulator)
    text = "set.rule.mine.period = 60\nvary.rule.mine.strength = {from = 0, to = 1, steps = 3}"
    study = read_study(study_file(SCENARIO + text))
    assert study.points == [{"rule.mine.strength": level} for level in (0, 0.5, 1)]
    assert {"mine": {"period": 60, "strength": 0.5}} in rules


@reusing_fixtures
@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4, unique=True),
    st.lists(st.integers(-99, 99), min_size=1, max_size=4, unique=True),
)
def test_a_grid_holds_every_pair_of_the_values_written(study_file, edges, sizes):
    study = read_study(study_file(f"{HEAD}[vary]\nedge = {edges}\nsize = {sizes}"))
    assert study.points == [{"edge": edge, "size": size} for edge in edges for size in sizes]


ATOMS = st.sampled_from(["1", "-1", "0", "1e400", "nan", "true", "2020-01-01", "9" * 400, '""'])
VALUES = st.recursive(
    ATOMS | st.text(st.characters(max_codepoint=255), max_size=5).map(json.dumps),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(
            st.sampled_from(["from", "to", "steps", "policy", "name", "k"]), inner
        ).map(
            lambda table: "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"
        )
    ),
    max_leaves=5,
)


def read_or_refused(file):
    try:
        return len(read_study(file).fingerprint) == 64
    except Error as error:
        return file.name in str(error)


@settings(reusing_fixtures, max_examples=200)
@given(st.sampled_from([line for line in CLEAN.splitlines() if " = " in line]), VALUES)
def test_any_value_in_any_place_is_read_or_refused(study_file, line, value):
    assert read_or_refused(study_file(CLEAN.replace(line, f"{line.split()[0]} = {value}")))


def test_damaged_bytes_are_read_or_refused(study_file):
    rng = Random(0)
    for _ in range(500):
        data = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(4)] = rng.choices(b"[]{}=.,\"'\n#-e019\0\xff", k=1)
        assert read_or_refused(study_file(bytes(data)))
