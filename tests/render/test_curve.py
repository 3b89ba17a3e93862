"""Scores against the conditions' values. Figures are made up."""

import pytest

from bcipress import InputError, cli
from bcipress.render.report.curve import curve_figure, has_curve
from render.example_site import Html, arm, published, two_conditions
from render.example_studies import curve


def test_the_results_page_draws_a_line_an_arm_in_the_order_of_the_values(site):
    site.add(curve())
    site.build(strict=True)
    page, copy = site.both("results/curve/")
    assert "- Alone (not run at 0): 55.0% (95% interval 50.0% to 60.0%) at 2; 55.0%" in copy
    assert "Shared: 60.0% (95% interval 55.0% to 65.0%) at 0; 64.0%" in page
    tags = Html(site.read("results/curve/index.html")).tags
    joins = [
        [float(each[end].rstrip("%")) for end in ("x1", "y1", "x2", "y2")]
        for _, each in tags
        if each.get("class") == "join" and "x1" in each
    ]
    # Across, 0 to 10 fills 7% to 93%. Down, the axis runs from 90% to 50%.
    assert joins == [[7, 75, 24.2, 65], [24.2, 65, 93, 25], [24.2, 87.5, 93, 87.5]]
    assert sum(each.get("class") == "bar" for _, each in tags) == 5


def test_each_group_has_its_own_line():
    lines = curve_figure(published(curve(groups=("same", "next")))).lines
    assert [(each.label, each.note, len(each.points)) for each in lines] == [
        ("Shared", "next", 3),
        ("Shared", "same", 3),
        ("Alone", "next · not run at 0", 2),
        ("Alone", "same · not run at 0", 2),
    ]


def test_no_two_lines_of_a_panel_share_a_shape():
    document = curve()
    document["results"]["curve"]["arms"] += [
        arm(f"a{number}", 0.6, condition="at-1", role="control" if number < 3 else "decoder")
        for number in range(11)
    ]
    panels = (drawn := curve_figure(published(document))).panels
    assert all(len({line.mark for line in panel}) == len(panel) for panel in panels)
    assert {line.label for panel in panels for line in panel} == {line.label for line in drawn.lines}
    assert all([line.label for line in panel[-2:]] == ["A0", "A1"] for panel in panels)


def test_widely_spread_values_get_a_log_scale():
    drawn = curve_figure(published(curve((1, 10, 100))))
    assert drawn.unit == "Trials a class (log scale)"
    assert [along for along, _ in drawn.ticks] == pytest.approx([0.07, 0.5, 0.93])


@pytest.mark.parametrize("document", [two_conditions(), curve((1,)), curve((1, 2, 2))])
def test_without_distinct_values_there_is_no_curve(document):
    assert not has_curve(published(document))
    with pytest.raises(InputError, match="has no curve"):
        curve_figure(published(document))


@pytest.mark.parametrize(
    ("command", "name", "expected"),
    [
        ("table", "curve.csv", "Shared,10,80.0,75.0,85.0"),
        pytest.param("figure", "curve.svg", ">Alone (not run at 0)<", marks=pytest.mark.slow),
    ],
)
def test_a_curve_for_a_manuscript(site, command, name, expected):
    site.add(curve())
    out = site.root / name
    assert cli.main([command, "curve", "--root", str(site.root), "--out", str(out), "--kind", "curve"]) == 0
    assert expected in out.read_text(encoding="utf-8")
