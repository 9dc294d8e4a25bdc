import os
from pathlib import Path

import pytest

from mcts_server import Error, Outputs, write_atomically
from mcts_server.outputs import adopt, writing

MODEL = (Path(__file__).parent / "released/model.json").read_text()


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(text, command="study"):
    with Outputs(command, derived=["out/report.html"]):
        write_atomically("out/report.html", text)


def test_a_command_replaces_its_own_file_until_somebody_changes_it():
    report("first")
    report("second")
    with pytest.raises(Error, match="`mcts explain` did not write it"):
        report("third", "explain")
    Path("out/report.html").write_text("second, with my notes")
    with pytest.raises(Error, match="would be lost"):
        Outputs("study", derived=["out/report.html"])
    adopt("study", [Path("out/report.html")])
    report("fourth")
    assert Path("out/report.html").read_text() == "fourth"


def test_a_file_that_was_not_announced_or_came_during_the_work_is_safe_too():
    with Outputs("study", derived=["late"]):
        for name in "late", "unannounced":
            Path(name).write_text("theirs")
            with pytest.raises(Error, match="would be lost"):
                write_atomically(name, "ours")
    assert {file.read_text() for file in Path().iterdir()} == {"theirs"}


def test_a_named_file_is_replaced_and_nothing_else_is_written():
    Path("mine").write_text("old")
    with Outputs("decide", named=["mine", None]):
        write_atomically("mine", "new")
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("mine", "new")]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"named": ["model"]}, "trained model"),
        ({"named": ["link"], "inputs": ["input"]}, "is an input"),
        ({"named": ["hard"], "inputs": ["input"]}, "is an input"),
        ({"named": ["out/a"], "derived": ["out/../out/a"]}, "another output"),
        ({"named": ["out"], "derived": ["out/a"]}, "another output"),
        ({"named": ["."]}, "it is a folder"),
        ({"named": ["input/a"]}, "not a folder"),
    ],
)
def test_a_loss_is_refused_before_the_work(files, cause):
    Path("model").write_text(MODEL)
    Path("input").touch()
    os.symlink("input", "link")
    os.link("input", "hard")
    with pytest.raises(Error, match=cause):
        Outputs("decide", **files)


def test_every_model_that_was_ever_at_a_name_is_kept():
    backups = []
    for run, resume in enumerate([False, False, False, True]):
        with Outputs("train", model="m", resume=resume) as outputs:
            backups.append(outputs.backup)
            for save in "early", "last":
                write_atomically("m", f"{MODEL}{run} {save}")
    assert backups == [None, Path("m.previous"), Path("m.previous.2"), None]
    kept = {file.name: file.read_text().removeprefix(MODEL) for file in Path().iterdir()}
    assert kept == {"m.previous": "0 last", "m.previous.2": "1 last", "m": "3 last"}


def test_a_file_written_in_pieces_appears_only_when_it_is_whole():
    with pytest.raises(ZeroDivisionError), writing("table") as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert os.listdir() == []


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    file = tmp_path / "new" / "result.txt"
    write_atomically(file, "é")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(Error, match="No space left"):
        write_atomically(file, "other")
    assert [f.read_bytes() for f in file.parent.iterdir()] == ["é".encode()]


def test_a_rewritten_file_keeps_its_permissions_and_its_links(tmp_path):
    file, link = tmp_path / "private", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_atomically(link, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )
