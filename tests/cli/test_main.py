import json
import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.cli.options import WHOLE, set_option
from tests.service.harness import MCTS, PLUGIN, mcts


def test_help_lists_every_task_and_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "mcts_server",
        "--help",
        "--plugin",
        PLUGIN,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Count a millisecond at a time." in done.stdout
    assert "Unavailable" not in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numba", "numpy", "grpc", "lxml", "pydantic", "rich"}


@pytest.mark.parametrize("name", ["allocate", "decide", "demo", "replay", "schedule", "serve"])
def test_each_command_has_help(name):
    assert CliRunner().invoke(main, [name, "--help"]).output.startswith("Usage:")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["decid"], "Did you mean 'decide'"),
        (["decide", "absent.xml"], "absent.xml: No such file"),
        (["decide", "absent.xml", "--iterations", "0"], "iterations must be"),
        (["decide", "absent.xml", "--seconds", "nan"], "seconds must be"),
        (["plugins", "--plugin", "absent.py"], "absent.py: a plugin must be"),
    ],
)
def test_bad_input_exits_2_with_its_cause(words, cause):
    done = CliRunner().invoke(main, words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    (plugin := tmp_path / "polish.py").write_text(
        "import sys\nfrom mcts_server import console, echo\n"
        "echo('Łódź λ')\nconsole().print('Łódź λ')\nsys.exit('Łódź λ')",
        "utf-8",
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*MCTS, "--plugin", plugin], capture_output=True, env=environment)
    assert (done.stdout + done.stderr).decode().splitlines() == ["Łódź λ"] * 3


def test_the_name_of_a_file_is_never_a_pattern(tmp_path):
    for name in ("plan[1].csv", "plan1.csv"):
        (tmp_path / name).touch()
    done = mcts("echo", tmp_path / "plan[1].csv")
    assert list(json.loads(done.stdout)["files"]) == ["plan[1].csv"]


@pytest.mark.parametrize("text", ["10000", "10_000", "10,000", "1e4", "10000.0", " 1.0E+4"])
def test_a_count_may_be_typed_in_several_ways(text):
    assert WHOLE(text) == 10_000


@pytest.mark.parametrize("text", ["1,5", "1.5", "ten", "", "1e999", "10.000", "9" * 5000])
def test_a_count_that_is_not_plainly_whole_is_refused(text):
    with pytest.raises(click.BadParameter):
        WHOLE(text)


def test_set_reads_numbers_truth_values_json_and_text():
    command = click.command()(set_option(lambda parameters: print(json.dumps(parameters))))
    pairs = ["a=3", "b=.5", "c=True", "d=[1, 2]", "e=Hunt", "f=x=y", "g=007"]
    done = CliRunner().invoke(command, [f"--set={pair}" for pair in pairs])
    expected = {"a": 3, "b": 0.5, "c": True, "d": [1, 2], "e": "Hunt", "f": "x=y", "g": 7}
    assert json.loads(done.stdout) == expected


def test_a_broken_plugin_is_reported_and_a_clash_names_both(tmp_path):
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mcts_server]\nbroken = broken\nrival = rival\n")
    (tmp_path / "broken.py").write_text("import a_missing_library")
    (tmp_path / "rival.py").write_text(
        "from mcts_server import hookimpl\n@hookimpl\ndef mcts_tasks(): return {'count': None}"
    )
    listed = mcts("plugins", PYTHONPATH=str(tmp_path)).stdout
    assert "a_missing_library" in listed
    assert "outpost" in listed
    clash = mcts("count", PYTHONPATH=str(tmp_path))
    assert clash.returncode == 2
    assert "rival (faulty)" in clash.stderr
    assert PLUGIN in clash.stderr
