import json
import os
import shlex
import subprocess
import sys
import time
from functools import partial

import pytest

from mcts_server import Advisor, Program, Replay, SimulatorError, limits, search
from mcts_server.processes import ProcessPool
from tests.lending.programs.harness import Shop, both_ways, command, running
from tests.service.harness import eventually

FAULTS = {
    "crash": "ended with status 3",
    "hang": "seems to hang",
    "flood": "floods its output",
    "flood_the_log": "floods its output",
    "Hello": "wrote 'Hello', which is not a turn",
    '{"actions": [], "rewrad": 1}': "Did you mean 'reward'",
    '{"actions": [], "reward": NaN}': "finite number",
    '{"actions": [], "reward": .5}': "at line 1 column 27",
    '{"actions": [1], "default": 2}': "not among the actions",
}


@both_ways
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gives_its_last_lines_and_its_job_and_leaves_nothing_running(
    fault, batch, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "PROGRAM_LOG_BYTES", 2**20)
    monkeypatch.setattr(limits, "PROGRAM_TURNS_BYTES", 2**20)
    text = command(fault=fault, log=tmp_path / "log")
    program = Program(text, batch, patience=1 if fault == "hang" else None)
    with pytest.raises(SimulatorError, match=FAULTS[fault]) as caught:
        search(Replay(program, 7, [1]), iterations=20, seed=1)
    message = str(caught.value)
    assert "about to fail" in message or fault == "flood_the_log"
    assert len(message) < 5_000
    requests = list(map(json.loads, message.partition("this input:\n")[2].splitlines()))
    assert requests[-1].get("actions") == [1, 2] or requests[-1] == {"step": 2}
    eventually(lambda: not running(tmp_path), 5)
    assert program.reset(7) == Shop().reset(7)
    program.close()


@both_ways
def test_the_job_in_the_error_repeats_the_fault(batch):
    code = "import os, sys\nfor line in sys.stdin: os._exit(3 if '7' in line else 0)"
    with pytest.raises(SimulatorError) as caught:
        Program([sys.executable, "-IS", "-c", code], batch).reset(7)
    shown, job = str(caught.value).partition("give `")[2].split("` this input:\n")
    assert subprocess.run(shlex.split(shown), input=job, text=True).returncode == 3


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "ended before it had written a turn without actions"),
        (['{"actions": [1]}', '{"actions": []}'], "turn 0 has no default"),
        (['{"actions": []}'] * 2, "more after a turn without actions"),
    ],
)
def test_a_batch_run_must_be_whole(lines, cause):
    words = [sys.executable, "-IS", "-c", "import sys; print(*sys.argv[1:], sep='\\n')", *lines]
    with pytest.raises(SimulatorError, match=cause):
        Program(words, batch=True).reset(1)


def test_seconds_bounds_a_search_of_a_program_that_hangs(tmp_path):
    search(Replay(Shop(), 7), iterations=10)  # so that no time goes on compiling
    started = time.monotonic()
    with Program(command(fault="hang", log=tmp_path / "log")) as program:
        decision = search(Replay(program, 7), seconds=0.1, seed=1)
    assert decision.iterations and time.monotonic() - started < 20
    eventually(lambda: not running(tmp_path), 5)


def test_an_advisors_patience_is_the_programs(tmp_path):
    make = partial(Program, command(fault="hang", log=tmp_path / "log"), batch=True)
    with (
        Advisor(make, 7, copies=1, patience=1) as advisor,
        pytest.raises(SimulatorError, match=r"(?s)no answer in 1 s.*about to fail"),
    ):
        advisor.choose(Shop().reset(7))
    eventually(lambda: not running(tmp_path), 5)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_is_left_to_the_caller_who_may_want_the_result_so_far():
    code = 'import os; os.killpg(os.getppid(), 2); print(\'{"actions": [], "reward": 1}\')'
    caller = (
        "import signal, sys; from mcts_server import Program; signal.signal(2, lambda *_: None)\n"
        "assert Program(sys.argv[1:], batch=True).reset(1).reward == 1"
    )
    words = [sys.executable, "-c", caller, sys.executable, "-IS", "-c", code]
    subprocess.run(words, start_new_session=True, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux follows a killed caller")
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_program_ends_with_the_command_that_runs_it(ending, tmp_path):
    program = shlex.join(["sh", "-c", 'sh -c "sleep 99; :" "$PWD"; :'])
    words = [sys.executable, "-m", "mcts_server", "check", "--batch", "--program", program]
    with subprocess.Popen(words, env={**os.environ, "TMPDIR": str(tmp_path)}) as caller:
        eventually(lambda: running(tmp_path), 60)
        getattr(caller, ending)()
    eventually(lambda: not running(tmp_path), 5)
    assert ending == "kill" or not list(tmp_path.iterdir())


def test_a_worker_that_is_killed_leaves_no_folder(tmp_path):
    log = tmp_path / "log"
    program = Program(command(fault="hang", log=log), batch=True)
    with ProcessPool(1) as pool:
        pool.submit(lambda: (program.expect([2]), program.reset(1)))
        eventually(lambda: log.exists() and log.read_text(), 60)
    assert not os.path.exists(log.read_text().strip())
    eventually(lambda: not running(tmp_path), 5)


def test_a_program_that_is_dropped_ends(tmp_path):
    program = Program(command(log=tmp_path / "log"))
    program.reset(1)
    assert running(tmp_path)
    del program
    assert not running(tmp_path)
