import re

from mcts_server.service.settings import ServerSettings
from tests.service.harness import ROOT


def test_the_deployment_page_states_every_limit_that_can_be_set():
    page = (ROOT / "docs/deployment.md").read_text()
    rows = re.findall(r"^\| `--(max-[a-z-]+)` \| ([\d,]+) \|", page, re.MULTILINE)
    stated = {flag.replace("-", "_"): int(value.replace(",", "")) for flag, value in rows}
    assert stated == {
        name: v for name, v in vars(ServerSettings()).items() if name.startswith("max_")
    }
