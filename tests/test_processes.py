import os
import re
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, process
from types import SimpleNamespace

import pytest

from mcts_server import InputError, SimulatorError
from mcts_server.processes import ProcessPool

SCRIPT = """\
import sys, time
from mcts_server.processes import ProcessPool
from mcts_server.registry import registry

class Own: ...

print("once", flush=True)
registry().load_file(sys.argv[1])
with ProcessPool(1) as pool:
    own, names = pool.submit(lambda own: (own, registry().names("task")), Own()).result()
    print(type(own) is Own, "count" in names)
    pool.submit(time.sleep, 600)
"""


def test_a_script_needs_no_guard_and_its_workers_have_its_classes_and_plugins(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    plugin = os.path.join(os.path.dirname(__file__), "service/plugin.py")
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py", plugin], timeout=60)
    assert printed.split() == [b"once", b"True", b"True"]


def test_what_cannot_be_sent_and_a_dead_worker_are_errors():
    with ProcessPool(1) as pool:
        with pytest.raises(InputError, match="cannot go to another process"):
            pool.submit(print, threading.Lock())
        with pytest.raises(BrokenExecutor):
            pool.submit(os._exit, 1).result()


def test_any_failure_in_a_worker_arrives_as_an_error_with_its_message():
    class DeckError(Exception):
        def __init__(self, line, cause="no cause"):
            super().__init__(f"line {line}: {cause}")

    def fail(make):
        raise make()

    with ProcessPool(1) as pool:
        for make, kind, message in [
            (SystemExit, SimulatorError, r"the simulator called sys.exit\(None\)"),
            (KeyboardInterrupt, SimulatorError, "KeyboardInterrupt: $"),
            (lambda: OSError("stuck", threading.Lock()), SimulatorError, "OSError: .*stuck"),
            (lambda: DeckError(3, "no fuel"), SimulatorError, "DeckError: line 3: no fuel$"),
            (lambda: KeyError("fuel"), KeyError, "'fuel'$"),
        ]:
            error = pool.submit(fail, make).exception()
            assert type(error) is kind and re.match(message, str(error))
            assert "in fail" in error.__notes__[0]


def test_more_workers_are_accepted_than_a_process_pool_executor_takes_on_windows(monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(ValueError, match="max_workers must be <= 61"):
        ProcessPoolExecutor(62)
    with ProcessPool(62):  # none is started before the first call
        pass
