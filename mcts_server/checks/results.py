"""What a check found."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from reprlib import Repr

from mcts_server.errors import Error

_SHORT = Repr()
_SHORT.maxstring = _SHORT.maxother = 80
short = _SHORT.repr


@dataclass(frozen=True)
class Finding:
    """Something wrong, and what to do about it."""

    check: str
    cause: str
    fix: str


class Fault(Exception):
    """Ends a check, with a cause and a fix."""


def require(holds: object, cause: str, fix: str) -> None:
    """End the present check unless something holds."""
    if not holds:
        raise Fault(cause, fix)


@dataclass
class CheckResult:
    """The checks that passed, the problems, and the warnings, which may be false alarms."""

    kind: str
    passed: list[str] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether there is no problem."""
        return not self.problems

    @contextmanager
    def checking(self, name: str, *, certain: bool = True) -> Iterator[None]:
        """Record the outcome of the code inside, whatever it raises."""
        try:
            yield
        except Fault as fault:
            (self.problems if certain else self.warnings).append(Finding(name, *fault.args))
        except Error as error:
            self.problems.append(Finding(name, str(error), "Put that right, and check again."))
        except Exception as error:
            self.problems.append(Finding(name, raised(error), "Mend the code at that line."))
        else:
            self.passed.append(name)


def raised(error: Exception) -> str:
    """An exception, and the last line outside this package and its libraries that it came by."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(Path(__file__).parent.parent), str(Path(traceback.__file__).parent))
    frame = next((f for f in reversed(frames) if not f.filename.startswith(ours)), frames[-1])
    return f"{Path(frame.filename).name}, line {frame.lineno}: {type(error).__name__}: {error}"
