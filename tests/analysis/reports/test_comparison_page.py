import shutil

from mcts_server.analysis import compare_courses


def test_two_courses_play_side_by_side_and_their_names_stay_text(tab, tmp_path):
    name = "<img src=x onerror=alert(1)> $\\frac{$ 戦車.xml"
    orders = shutil.copy("examples/studies/fall-back.xml", tmp_path / name)
    found = compare_courses(["examples/scenarios/outpost.xml", orders], episodes=200, seed=1)
    found.save(tmp_path / "report.html")
    tab.open(tmp_path / "report.html")
    assert tab.run("document.getElementById('finding').textContent").startswith(f"Choose {name}.")
    assert tab.run("document.querySelectorAll('img').length") == 0

    def strengths(across):
        tab.click("[type=range]", across)
        words = tab.run("[...document.querySelectorAll('svg text')].map((t) => t.textContent)")
        return [word for word in words if word.startswith("Blue ") and word.endswith("/4")]

    assert strengths(0.001) == ["Blue 4/4"] * 2
    fallen_back, stayed = strengths(0.999)
    assert fallen_back > stayed
    assert tab.faults == []
