import csv
import re

import pytest
from lxml import html

from mcts_server.analysis import explain, run_study, write_csv
from tests.analysis.toys import Forks

NASTY = ("</text></svg><script>document.title='x'</script>", '_$\\frac{$ "戦車" <img src=//x>')


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", " @SUM(A1)", "\t-2", "+x", -2.5, 'a,"b"\r\nc', "é", None]
    write_csv(tmp_path / "a.csv", ["=h"], [row])
    with open(tmp_path / "a.csv", newline="", encoding="utf-8-sig") as file:
        header, found = csv.reader(file)
    assert header == ["'=h"]
    assert found == ["'=1+1", "' @SUM(A1)", "'\t-2", "'+x", "-2.5", 'a,"b"\r\nc', "é", ""]


def explanation(folder, study_file):
    found = explain(Forks(roads=NASTY), iterations=100, replications=50, courses=10, seed=1)
    found.save(folder / "report.html")
    return found.finding


def study(folder, study_file):
    policies = f"""["scripted", {{name = '{NASTY[1]}', policy = "auto", iterations = 20}}]"""
    text = f'''title = """{NASTY[0]}"""\nsimulator = "forks"\npolicies = {policies}\nepisodes = 10
    vary = {{base = [0.1, 0.2], roads = [["a", "b"], ["c", """{NASTY[0]}"""]]}}'''
    return run_study(study_file(text), folder).finding


def check(page, finding):
    assert page.get_element_by_id("finding").text == finding
    assert {name in page.text_content() for name in NASTY} == {True}
    assert not page.xpath("//script[@src] | //img | //link | //iframe")
    assert len(page.xpath("//script")) == 1  # the page's own
    assert all(re.match("#|data:", link) for link in page.xpath("//@*[contains(name(), 'href')]"))
    figures = page.xpath("//figure")
    assert len(figures) >= 4
    assert all(figure.xpath(".//svg//text") and figure.xpath("figcaption") for figure in figures)


@pytest.mark.xdist_group("chromium")
@pytest.mark.parametrize("report", [explanation, study])
def test_a_report_stands_alone_and_names_stay_text(report, study_file, tmp_path, tab):
    finding, file = report(tmp_path, study_file), tmp_path / "report.html"
    check(html.fromstring(file.read_text("utf-8")), finding)
    tab.open(file)
    check(html.fromstring(tab.run("document.documentElement.outerHTML")), finding)
    assert tab.faults == []
