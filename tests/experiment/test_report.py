import base64
import re

import pytest
from matplotlib.figure import Figure

from ensemble import SAMME, InputError, NaiveBayes, load, report, run_experiment
from tests.support.examples import fit

PLOTS = [
    report.plot_errors,
    report.plot_member_errors,
    report.plot_votes,
    report.plot_margins,
    report.plot_roc,
    report.plot_importances,
    report.plot_confusion,
    report.plot_regions,
]


@pytest.fixture(scope="module")
def rings():
    data = load("sample:gaussian-quantiles")
    return fit(SAMME(n_estimators=20), data), data


@pytest.mark.parametrize("plot", PLOTS)
def test_each_plot_draws_on_the_given_axes(rings, plot):
    ax = Figure().add_subplot()
    assert plot(report.inspect_model(*rings), ax=ax) is ax
    assert ax.has_data()


def test_the_error_curve_ends_at_the_models_error(rings):
    model, data = rings
    ax = report.plot_errors(report.inspect_model(model, data), ax=Figure().add_subplot())
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([20, 100 * (1 - model.score(data.X, data.y))])


def test_a_plot_says_what_it_needs():
    iris = load("sample:iris")
    with pytest.raises(InputError, match="needs a booster"):
        report.plot_votes(report.inspect_model(fit(NaiveBayes(), iris), iris), ax=Figure().add_subplot())


def test_the_page_is_whole_and_users_text_stays_text(folder):
    (folder / "d.csv").write_text((folder / "d.csv").read_text().replace(",a", ",<script>").replace(",b", ",$\\bad$"))
    results = run_experiment(
        {"name": "<script>", "datasets": ["d.csv"], "models": {"<script>": "stump", "_boosted": "samme"}}
    )
    page = report.report_html(results)
    pictures = [base64.b64decode(source).decode() for source in re.findall(r"base64,([^\"]+)", page)]
    assert len(pictures) == 11
    assert not any("<script" in text for text in [page, *pictures])
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    order = [
        "statistically significant",
        "Win/tie/loss",
        "Decision regions",
        "Why boosting stopped",
        "hardest rows for",
        "To reproduce",
    ]
    assert sorted(order, key=page.index) == order
