"""Runs every example in a release's manual, unchanged, on the present code.

`python -m benchmarks.released_examples [PAGE...]`, in a clone with the history. It exits 1 if one
fails. The examples' input files are the release's own too.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import traceback
from contextlib import chdir, redirect_stdout
from pathlib import Path

from click.testing import CliRunner

from mcts_server.cli.main import main as mcts
from mcts_server.registry import registry

RELEASE = "46e9583"
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def failures(page):
    """What goes wrong on one page, whose examples build on each other."""
    namespace = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            try:
                with redirect_stdout(io.StringIO()):
                    exec(compile(text, page.name, "exec"), namespace)
            except Exception:
                yield f"{text}{traceback.format_exc(-2)}"
            continue
        for line in re.findall(r"^\$ mcts (.*)", text.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(mcts, shlex.split(line, comments=True))
            if result.exit_code:
                yield f"mcts {line}\n{result.output[-500:]}{result.exception!r}"


def script_failures(script):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    return [done.stderr[-1000:]] if done.returncode else []


def main(wanted):
    archive = ["git", "archive", RELEASE, "README.md", "docs", "examples"]
    packed = subprocess.check_output(archive, cwd=Path(__file__).parents[1])
    failed = False
    with tempfile.TemporaryDirectory() as name, tarfile.open(fileobj=io.BytesIO(packed)) as files:
        release = Path(name)
        files.extractall(release, filter="data")
        pages = [release / "README.md", *sorted(release.glob("docs/**/*.md"))]
        for number, file in enumerate([*pages, *sorted(release.glob("examples/*.py"))]):
            if wanted and file.stem not in wanted:
                continue
            scratch = shutil.copytree(release / "examples", release / f"{number}/examples").parent
            with chdir(scratch):
                found = list((failures if file in pages else script_failures)(file))
            registry.cache_clear()
            print("FAILS" if found else "runs ", os.path.relpath(file, release), flush=True)
            print(*found, sep="\n", end="\n" * bool(found))
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
