"""Runs the examples in the README and the docs, and follows their links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcts_server.cli.main import main
from mcts_server.registry import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A scratch folder with the examples in it. Plugins loaded from it are forgotten after."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    yield
    registry.cache_clear()


@every_page
@pytest.mark.usefixtures("checkout")
def test_examples_run(page):
    namespace = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            continue
        for line in re.findall(r"^\$ mcts (.*)", text.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert result.exit_code == 0, f"mcts {line}\n{result.output}{result.exception!r}"


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
