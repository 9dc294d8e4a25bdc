import pickle
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcts_server import Advisor, InputError, Program, Replay, Turn, search
from mcts_server.analysis import explain, play
from mcts_server.checks import check_simulator
from mcts_server.lending.programs import turns
from tests.lending.models import Counter
from tests.lending.programs.harness import Shop, both_ways, command

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def repair(tmp_path_factory):
    """The C program of the manual, compiled."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    program = tmp_path_factory.mktemp("a folder") / "repair"
    source = ROOT / "examples/program/repair.c"
    subprocess.run(["cc", "-Wall", "-Werror", "-o", program, source], check=True)
    return program


def test_the_manual_shows_the_c_program_in_under_40_lines():
    (shown,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)
    assert shown == (ROOT / "examples/program/repair.c").read_text()
    assert len(shown.splitlines()) < 40


@both_ways
def test_the_c_program_passes_the_checks_and_is_not_repaired_on_its_last_day(repair, batch):
    with Program(repair, batch) as program:
        report = check_simulator(program, runs=4)
        history = [1] * 8 + [0] * 3
        turn = [program.reset(5), *map(program.step, history)][-1]
        decision = search(Replay(program, 2, history), iterations=60, seed=1)
    assert report.ok and len(turn.actions) == 2
    assert (decision.action, decision.options[1].mean) == (0, 0)


@settings(max_examples=20)
@given(st.integers(0, 2**63), st.lists(st.integers(0, 1), max_size=12), st.integers(0, 12))
def test_both_ways_give_the_same_turns(repair, seed, actions, reseed_at):
    def played(batch):
        with Program(repair, batch) as program:
            turns = [program.reset(seed), *map(program.step, actions[:reseed_at])]
            program.reseed(7)
            return turns + list(map(program.step, actions[reseed_at:]))

    assert played(False) == played(True)


@pytest.mark.parametrize(("algorithm", "goods"), [("auto", 1), ("kspo", 1), ("auto", 3)])
def test_a_model_gives_the_same_decision_in_process_and_line_by_line(algorithm, goods):
    history, options = [1] * goods, {"iterations": 200, "seed": 1, "algorithm": algorithm}
    with Program(command(goods=goods)) as program:
        decision = search(Replay(program, 7, history), **options)
    assert decision == search(Replay(Shop(goods=goods), 7, history), **options)


def test_a_batch_program_gives_what_a_search_of_one_decision_does_through_files_too():
    with Program(command(job="{input}", turns="{output}"), batch=True) as program:
        decision = search(Replay(program, 7, [1]), iterations=20, seed=1)
    assert decision == search(Replay(Shop(), 7, [1], decisions=1), iterations=20, seed=1)


def test_a_joint_action_takes_one_launch_a_run(tmp_path):
    with Program(command(goods=4, log=tmp_path / "log"), batch=True) as program:
        decision = search(Replay(program, 7), iterations=100, seed=1)
    assert len(decision.action) == 4
    assert len((tmp_path / "log").read_text().splitlines()) <= 110


def test_an_advisor_launches_once_a_run_however_many_copies_and_each_in_its_own_folder(tmp_path):
    make = partial(Program, command(log=tmp_path / "log"), batch=True)
    with Advisor(make, 7, copies=3) as advisor:
        assert advisor.choose(Shop().reset(7)) == 1
    folders = (tmp_path / "log").read_text().splitlines()
    assert len(folders) == len(set(folders)) == 108
    assert not any(Path(folder).exists() for folder in folders)


def test_a_program_that_cannot_reseed_is_searched_on_matching_seeds():
    model = Shop()
    with Program(command(), batch=True) as program:
        program.reseed = model.reseed = None
        decision = search(Replay(program, 7, [1]), iterations=8, seed=1)
    assert decision.futures == "matching seeds"
    assert decision == search(Replay(model, 7, [1], decisions=1), iterations=8, seed=1)


AIMING = """
import json, random, sys

for request in map(json.loads, sys.stdin):
    if "reset" in request:
        rng = random.Random(request["reset"])
        print(json.dumps({"actions": [0, *(rng.random() for _ in range(5))], "default": 0}))
    elif "step" in request:
        print(json.dumps({"actions": [], "reward": -abs(request["step"] - 0.7)}))
"""


def test_a_program_may_list_its_own_draws_or_be_given_a_sampler():
    with Program([sys.executable, "-uIS", "-c", AIMING]) as program:
        program.hindsight = True  # its draws are its only chance
        best = min(program.reset(7).actions, key=lambda aim: abs(aim - 0.7))
        assert search(Replay(program, 7), iterations=100, seed=1).action == best
        program.sample_action = lambda rng: rng.uniform(0, 1)
        drawn = search(Replay(program, 7), iterations=1000, seed=1).action
    assert abs(drawn - 0.7) < abs(best - 0.7)
    program.batch = True
    with pytest.raises(InputError, match="list its draws"):
        search(Replay(program, 7))


def test_the_default_budget_is_100_runs_a_decision():
    by_default, asked = Counter(2), Counter(2)
    play(by_default, episodes=1, seed=1), play(asked, episodes=1, seed=1, iterations=100)
    assert by_default.calls == asked.calls
    figures = explain(Shop(), seed=1, courses=0).json()
    assert figures == explain(Shop(), seed=1, courses=0, iterations=100).json()


def test_no_shell_reads_a_command_and_a_parameter_stays_one_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("echo.py").write_text(
        "import json, sys; print(json.dumps({'actions': [], 'observation': sys.argv[1:]}))"
    )
    text = f"'{sys.executable}' echo.py $HOME ; touch x #{{name}}"
    with Program(text, batch=True, parameters={"name": "a b; `c`"}) as program:
        assert program.reset(1).observation == ["$HOME", ";", "touch", "x", "#a b; `c`"]


@pytest.mark.parametrize("name", ["turn.json", "turn"])
@pytest.mark.parametrize("option", ["", "--file=", "-f"])
def test_a_batch_program_finds_a_file_that_a_parameter_names(tmp_path, option, name):
    (tmp_path / name).write_text('{"actions": [], "reward": 4}')
    code = f"import sys; print(open(sys.argv[1][{len(option)}:]).read())"
    words = [sys.executable, "-c", code, option + "{file}"]
    with Program(words, True, parameters={"file": name}, folder=tmp_path) as program:
        assert program.reset(1).reward == 4
    assert (tmp_path / name).exists()


def test_what_may_be_no_path_is_left_as_it_is(tmp_path):
    (tmp_path / "fast").mkdir()
    words = ["fast", "--mode=fast", "--point=.", "--between=/"]
    assert Program([sys.executable, *words], folder=tmp_path).words[1:] == words


def test_a_scripted_episode_takes_one_launch(tmp_path):
    with Program(command(log=tmp_path / "log"), batch=True) as program:
        assert play(program, "scripted", episodes=8).count == 8
    assert len((tmp_path / "log").read_text().splitlines()) == 2 + 8


def test_a_running_program_can_be_sent_to_another_process():
    with Program(command()) as program:
        first = program.reset(1)
        with pickle.loads(pickle.dumps(program)) as copy:
            assert copy.reset(1) == first


@pytest.mark.parametrize(
    ("words", "keywords", "cause"),
    [
        ("", {}, "is not a command"),
        ("no-such-program", {}, "there is no program"),
        ("model 'open", {}, "No closing quotation"),
        (command(job="{input}"), {}, "ask for batch"),
        (command(), {"parameters": {"price": 2}}, "put {price} in its command"),
        (command(price="{price}"), {}, "no value is set for price"),
        (command(), {"patience": 0}, "patience must be"),
    ],
)
def test_a_bad_command_is_refused(words, keywords, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        Program(words, **keywords)


def test_a_turn_has_every_field_and_may_be_written_as_windows_does():
    assert tuple(turns._Turn.model_fields) == Turn._fields
    assert turns.read_turn(b'\xef\xbb\xbf{"actions": ["a"], "reward": 1}\r\n') == Turn(["a"], 1)
