"""The mean return and measures of a policy, over many episodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.analysis.episodes import tables
from mcts_server.analysis.episodes.progress import ProgressMeter, Stopped
from mcts_server.analysis.episodes.specs import SimulatorSpec, subject_of
from mcts_server.analysis.episodes.trials import Trial
from mcts_server.analysis.episodes.workers import Workers
from mcts_server.analysis.rule.file import read_rule
from mcts_server.measures import RETURN, Summary, as_json, support_of
from mcts_server.options import Watch, read_options
from mcts_server.outputs import Outputs
from mcts_server.samples import Sample, run_notes
from mcts_server.simulators.interface import DEFAULT
from mcts_server.statistics import Chance, Estimate, Tally
from mcts_server.validation import whole_number

_BLOCK = 8192


@dataclass(frozen=True)
class Outcome(Estimate):
    """Player 0's mean discounted return, with its 95% interval."""

    steps: float  # in the mean episode
    policy: str
    seed: int
    measures: Mapping[str, Estimate]
    notes: Sequence[str]  # what was assumed or left out
    side: str | None = None  # in a battle, whose return and own measures these are

    @property
    def episodes(self) -> int:
        """How many were played."""
        return self.count

    def json(self) -> dict[str, Any]:
        """What `mcts run --json` prints."""
        facts = {"steps": self.steps, "episodes": self.count, "policy": self.policy}
        facts |= {"seed": self.seed, "measures": as_json(self.measures), "notes": list(self.notes)}
        return super().json() | facts | ({"side": self.side} if self.side else {})


def play(
    simulator: Any,
    policy: str | Path | None = None,
    *,
    episodes: int = 100,
    opponent: str | None = None,
    out: str | Path | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    watch: Watch | None = None,
    **options: Any,
) -> Outcome:
    """Play episodes under a policy, and write `runs.csv` and `kills.csv` to the folder `out`.

    `simulator` may also be a name or a scenario's path, which takes `parameters`, `model`, `side`,
    `weapons`, `adapter`, `terrain`, `orders` and `assume`. The policy is a name, or a rule's file;
    by default it is the search that the other `options` describe. `seed` fixes every episode, for
    any policy and any workers.
    """
    most = limits.LOGGED_EPISODES if out else limits.EPISODES
    episodes = whole_number("episodes", episodes, 1, most)
    subject = subject_of(simulator, options)
    settings = read_options(options)
    name = str(policy or settings.algorithm)
    rule = read_rule(name) if name.lower().endswith(".json") else None
    logged = episodes if out else 0
    trial = Trial(subject, DEFAULT if rule else name, settings, opponent, logged, rule=rule)
    outputs = Outputs(
        "run",
        derived=[Path(out, name) for name in tables.FILES] if out else (),
        inputs=[d.name for d in subject.documents] if isinstance(subject, SimulatorSpec) else (),
    )
    returns, steps, summary, chance = Tally(), 0, Summary(), Chance.NONE
    with Workers(workers, scheduler) as pool, tables.RunTables() as rows:
        env = pool.players(trial).environment
        batches = _until_stopped(pool, trial, ProgressMeter(watch, episodes))
        for block in in_blocks(_tabulated(batches, rows) if out else batches):
            returns.add(block.returns)
            summary.add(block.measures)
            steps += int(block.steps.sum())
            chance = max(chance, block.chance)
        env.put_back()
        if not returns.count:
            raise Stopped("stopped before an episode had ended")
        if out:
            with outputs:
                rows.save(out)
    value = returns.estimate(support_of(RETURN, [returns], chance, env.ranges))
    means = summary.estimates(chance, env.ranges)
    return Outcome(
        **vars(value),
        steps=steps / returns.count,
        policy=name,
        seed=settings.seed or 0,
        measures=means,
        notes=[*env.notes, *run_notes([value], [means])],
        side=env.optional("side") if env.optional("against") else None,
    )


def _until_stopped(pool: Workers, trial: Trial, meter: ProgressMeter) -> Iterator[Sample]:
    with suppress(Stopped):
        yield from (runs for _, runs in pool.play([(trial, 0, meter.total)], meter))


def _tabulated(batches: Iterable[Sample], rows: tables.RunTables) -> Iterator[Sample]:
    for batch in batches:
        rows.add((), batch)
        yield replace(batch, kills=())


def in_blocks(batches: Iterable[Sample]) -> Iterator[Sample]:
    """The same runs in blocks of one size, so that no sum depends on how work was shared out."""
    held: list[Sample] = []
    count = 0
    for batch in batches:
        held.append(batch)
        if (count := count + len(batch)) >= _BLOCK:
            runs, whole = Sample.join(held), count - count % _BLOCK
            yield from (runs[at : at + _BLOCK] for at in range(0, whole, _BLOCK))
            held, count = [runs[whole:]], count - whole
    if count:
        yield Sample.join(held)
