"""The report of a training: its learning curve, beside its teacher."""

from dataclasses import asdict

import numpy as np

from mcts_server.analysis import COLOURS, Page
from mcts_server.learning.model import Model


def curve_page(model: Model) -> Page:
    """A page on how a model's play changed as it was trained."""
    plan, teacher = model.settings, model.teacher
    page = Page(f"Learning the value of {model.simulator}", model.summary())
    for note in model.notes:
        page.text(note)
    page.facts({"Episodes": model.episodes, "Planned": plan.episodes, "Seed": str(plan.seed)})
    if model.curve and teacher:
        episodes, means, _, differences = np.array(model.curve).T
        if model.plays:
            caption = (
                "The first player's mean return, with a 95% band, on seeds that training never "
                "uses. The teacher and the last point have ten times the episodes of the others. "
                "In the grey part the network only watched the teacher."
            )
            with page.figure(caption) as axes:
                band = np.array([(e.low, e.high) for e in map(model.estimate, model.curve)]).T
                script = model.estimate(teacher)
                axes.axvspan(0, min(plan.teacher_episodes, model.episodes), color="#eeeeee")
                if np.isfinite(script.margin):
                    axes.axhspan(script.low, script.high, color=COLOURS[1], alpha=0.2, linewidth=0)
                axes.axhline(teacher.mean, color=COLOURS[1], label=f"teacher ({plan.teacher})")
                axes.fill_between(episodes, *band, color=COLOURS[0], alpha=0.2, linewidth=0)
                axes.plot(episodes, means, marker=".", color=COLOURS[0], label="learned policy")
                axes.set(xlabel="episodes of training", ylabel="mean return", xlim=(0, None))
                axes.xaxis.set_major_formatter("{x:,.0f}")
                axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        caption = (
            "How far one step's reward and next value are from the value before it (root mean "
            "square). It cannot fall below the simulator's own randomness."
        )
        with page.figure(caption, height=2.4) as axes:
            axes.plot(episodes, differences, marker=".")
            axes.set(xlabel="episodes of training", ylabel="temporal difference")
            axes.set(xlim=(0, None), ylim=(0, 1.1 * differences.max() or 1))
            axes.xaxis.set_major_formatter("{x:,.0f}")
        header = ("Episodes", "Mean return", "Standard error", "Temporal difference")
        page.table(header, model.curve, folded="The points of the curve")
    given = {**asdict(plan), **{f"simulator: {k}": v for k, v in model.parameters.items()}}
    page.table(("Setting", "Value"), ((k, str(v)) for k, v in given.items()), folded="Settings")
    return page
