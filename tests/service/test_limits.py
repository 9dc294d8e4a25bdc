import re

from mcts_server import limits
from tests.service.harness import ROOT


def spelt(name):
    value = getattr(limits, name)
    if name.endswith("_BYTES"):
        return f"{value / 2**20:,g} MiB"
    return f"{value:,.12g}".replace("e+", "e")


def test_the_deployment_page_states_every_limit():
    rows = re.findall(
        r"^\| `([A-Z_]+)` \| (.*?) \|", (ROOT / "docs/deployment.md").read_text(), re.M
    )
    assert dict(rows) == {name: spelt(name) for name in vars(limits) if name.isupper()}
