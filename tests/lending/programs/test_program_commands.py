import csv
import json
import shlex
import shutil
import sys
from functools import partial

import pytest
from click.testing import CliRunner

from mcts_server import Advisor, Program
from mcts_server.analysis import compare, play
from mcts_server.analysis.study.definition import read_study
from mcts_server.cli.main import main
from tests.lending.programs import shop
from tests.lending.programs.harness import Shop, command, running
from tests.service.harness import eventually


def mcts(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(result.stdout) if result.exit_code == 0 else result.stderr


def test_run_gives_a_program_its_parameters():
    words = "--set", "price=5", "--episodes", 3, "--iterations", 20, "--seed", 1, "--workers", 1
    found = mcts("run", "--program", command(price="{price}"), *words)
    assert found == play(Shop(price=5), episodes=3, iterations=20, seed=1).json()


def test_compare_sets_the_search_against_the_script(tmp_path):
    words = "--episodes", 3, "--iterations", 20, "--seed", 1, "--workers", 1, "--out", tmp_path
    found = mcts("compare", "--program", command(), *words)
    assert found == compare(Shop(), episodes=3, iterations=20, seed=1).json()
    assert found["gain"]["mean"] > 0 and (tmp_path / "report.html").exists()


def test_a_stated_range_bounds_an_interval(tmp_path):
    words = "--policy", "scripted", "--episodes", 3, "--seed", 1, "--workers", 1
    narrow, wide = (
        mcts("run", "--program", command(), *words, "--return-range", -most, most)
        for most in (1e3, 1e5)
    )
    assert wide["low"] < narrow["low"] < narrow["mean"] == wide["mean"]
    file = tmp_path / "study.toml"
    keys = {"program": command(), "policies": ["scripted"], "episodes": 3}
    keys["return_range"] = [-1e5, 1e5]
    file.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in keys.items()))
    mcts("study", file, "--out", tmp_path / "out", "--workers", 1)
    (row,) = csv.DictReader((tmp_path / "out" / "results.csv").read_text("utf-8-sig").splitlines())
    assert float(row["low"]) == pytest.approx(wide["low"], rel=0.01)


def test_hindsight_is_had_on_request(tmp_path):
    words = "--program", command(deaf=1), "--episodes", 2, "--iterations", 5, "--workers", 1
    assert "--hindsight" in mcts("run", *words)
    assert "has hindsight" in str(mcts("run", *words, "--hindsight"))
    file = tmp_path / "study.toml"
    file.write_text(f"program = {json.dumps(command(deaf=1))}\npolicies = ['auto']")
    plain = read_study(file).fingerprint
    file.write_text(f"{file.read_text()}\nhindsight = true")
    assert read_study(file).fingerprint != plain


def test_explain_and_check():
    words = "--iterations", 20, "--replications", 10, "--courses", 0, "--seed", 1
    assert len(mcts("explain", "--program", command(), *words)["decisions"]) == 4
    assert mcts("check", "--program", command(), "--runs", 4)["ok"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run"], "Give either"),
        (["check", "tiger", "--program", "x"], "Give either"),
        (["run", "tiger", "--batch"], "apply to a --program"),
        (["explain", "--program", command(), "--side", "Blue"], "--side does not apply"),
        (["compare", "--program", command(), "--record", "x"], "--record does not apply"),
    ],
)
def test_options_that_do_not_fit_are_refused(words, cause):
    assert cause in mcts(*words)


def test_a_study_passes_its_factors_and_knows_when_its_program_has_changed(tmp_path):
    shutil.copy(shop.__file__, tmp_path)
    (study := tmp_path / "study.toml").write_text(
        f"program = '''\"{sys.executable}\" -IS shop.py price={{price}}'''\nbatch = true\n"
        'policies = ["scripted"]\nepisodes = 2\n[vary]\nprice = [2, 4.5]\n'
    )
    words = "study", study, "--out", tmp_path / "out", "--workers", 1
    mcts(*words)
    rows = csv.DictReader((tmp_path / "out/measures.csv").read_text("utf-8-sig").splitlines())
    assert [(row["price"], float(row["mean"])) for row in rows] == [("2", 2), ("4.5", 4.5)]
    with (tmp_path / "shop.py").open("a") as file:
        file.write("# changed\n")
    assert "--restart" in mcts(*words)
    study.write_text(study.read_text().replace("price = [", "prise = ["))
    assert "Did you mean 'price'" in mcts(*words)


@pytest.mark.parametrize("name", ["prices.txt", "prices"])
def test_a_study_knows_when_a_file_inside_a_word_has_changed(tmp_path, name):
    (tmp_path / name).write_text("1")
    words = [sys.executable, "-IS", "-c", "print('{\"actions\": []}')", f"--prices={name}", "{n}"]
    (study := tmp_path / "study.toml").write_text(
        f"program = {json.dumps(shlex.join(words))}\nbatch = true\n"
        'policies = ["random"]\nepisodes = 2\n[vary]\nn = [1, 2]\n'
    )
    before = read_study(study).fingerprint
    (tmp_path / name).write_text("2")
    assert read_study(study).fingerprint != before


def test_a_study_knows_when_a_folder_has_changed_but_for_its_own_results(tmp_path):
    (data := tmp_path / "data/maps").mkdir(parents=True)
    (data / "roads").write_text("1")
    (data / "loop").symlink_to(data.parent)
    words = [sys.executable, "-IS", "-c", "print('{\"actions\": []}')", "data", "{n}"]
    (study := tmp_path / "study.toml").write_text(
        f"program = {json.dumps(shlex.join(words))}\nbatch = true\n"
        'policies = ["random"]\nepisodes = 2\n[vary]\nn = [1, 2]\n'
    )
    seen = [read_study(study).fingerprint]
    mcts("study", study, "--out", data / "out", "--workers", 1)
    assert (data / "out/report.html").exists() and read_study(study).fingerprint == seen[0]
    (data / "roads").write_text("2")
    seen.append(read_study(study).fingerprint)
    (data / "roads").rename(data / "rivers")
    assert len({*seen, read_study(study).fingerprint}) == 3


def test_a_parameter_reaches_a_program_as_it_was_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mcts("check", "--set", "x=1.10", "--program", command(log="{x}"), "--runs", 1)
    assert [file.name for file in tmp_path.iterdir()] == ["1.10"]


def test_on_dask(tmp_path):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    text, episodes = command(log=tmp_path / "log"), {"episodes": 3, "seed": 1}
    with distributed.LocalCluster(n_workers=1, processes=False, **settings) as cluster:
        address = cluster.scheduler_address
        found = play(Program(text), "random", scheduler=address, **episodes)
        assert found == play(Shop(), "random", **episodes)
        eventually(lambda: not running(tmp_path), 5)
        with Advisor(partial(Program, text, True), 7, cluster=address, iterations=30) as advisor:
            assert advisor.choose(Shop().reset(7)) == 1
