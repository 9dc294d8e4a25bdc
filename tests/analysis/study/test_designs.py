"""The user's own points, and factors on a log scale."""

import numpy as np
import pytest

from mcts_server import Error
from mcts_server.analysis import run_study
from mcts_server.analysis.study.definition import read_study

BET = 'simulator = "bet"\npolicies = ["bold"]\nepisodes = 10\n'
OWN = BET + 'design = "My_Points.csv"\n'
CLEAN = "edge,size\n0.125,1200\n-1.5,2\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        ',,\n, edge ,"size",\n,12.5%,"1,200",\n\n,−1.50,2.0,\n,,,\n',
        CLEAN + "-1.5,2",
    ],
)
def test_a_design_as_spreadsheets_save_it(study_file, text):
    study_file(text, "My_Points.csv")
    points = read_study(study_file(OWN)).points
    assert repr(points) == repr([{"edge": 0.125, "size": 1200}, {"edge": -1.5, "size": 2}])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "#REF!,1", "row 4, column edge: a number is needed"),
        (CLEAN + "1,", "row 4, column size: the cell is empty"),
        (CLEAN + "1,2.5", "row 4, column size: a whole number"),
        (CLEAN + "1e999,1", "row 4, column edge: a number must be"),
        (CLEAN + "1,2,3", "row 4, column 3: the first row gives this column no name"),
        ("edge;size\n1,500;1", "row 2, column edge: '1,500' may mean"),
        ("edge,edge\n1,2", "two columns"),
        ("egde\n1", "Did you mean 'edge'"),
        ("edge,size", "a row for each point"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        pytest.param("edge\n" + "1\n" * 10_001, "limit of 10,000 points", id="rows"),
    ],
)
def test_a_fault_in_a_design_is_named(study_file, text, message):
    study_file(text, "My_Points.csv")
    with pytest.raises(Error, match=f"My_Points.csv: .*{message}"):
        read_study(study_file(OWN))


def test_a_design_is_played_and_a_correlated_one_is_noted(study_file, tmp_path, no_report):
    rows = "".join(f"{n + n % 3 * 3},{n}\n" for n in range(9))
    study_file("edge,size\n" + rows, "My_Points.csv")
    found = run_study(study_file(OWN), tmp_path)
    assert [effect.change.mean for effect in found.effects] == pytest.approx([14, 8])
    assert any("The design ties edge to size" in note for note in found.notes)
    study_file(CLEAN, "My_Points.csv")
    with pytest.raises(Error, match="different study"):
        run_study(study_file(OWN), tmp_path)


def test_a_log_scale_has_equal_ratios(study_file):
    grid = read_study(study_file(BET + "vary.size = {from = 1, to = 1000, steps = 4, log = true}"))
    assert [point["size"] for point in grid.points] == [1, 10, 100, 1000]
    text = BET + 'design = "latin hypercube"\nvary.edge = {from = 1, to = 1e10, log = true}'
    edges = [point["edge"] for point in read_study(study_file(text)).points]
    assert np.log10(edges) == pytest.approx(np.arange(10) + 0.5)
    with pytest.raises(Error, match="above 0"):
        read_study(study_file(text.replace("from = 1", "from = 0")))


@pytest.mark.parametrize(
    ("name", "start", "stored", "values"),
    [
        ("a", "0.0", None, [0.0, 0.5, 1.0]),
        ("a", "0", None, [0, 1]),
        ("a", "0.0", 2, [0, 1]),
        ("size", "0.0", None, [0, 1]),
    ],
)
def test_a_range_is_whole_as_written_unless_declared_or_stored_so(
    study_file, name, start, stored, values
):
    simulator = {"a": "fragile", "size": "bet"}[name]  # `a=0`, and `size: int`
    text = f'simulator = "{simulator}"\npolicies = ["random"]\n'
    file = study_file(text + f"vary.{name} = {{from = {start}, to = 1, steps = 3}}")
    study = read_study(file, stored=stored)
    assert repr([point[name] for point in study.points]) == repr(values)
    assert any("round a to whole" in note for note in study.notes) == bool(stored)
