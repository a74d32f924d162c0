"""Plots, each a function that takes a matplotlib `ax`, and the page that gathers them."""

from ensemble.report.inspection import Inspection, inspect_model, inspect_results
from ensemble.report.page import report_html, write_report
from ensemble.report.plots import (
    plot_confusion,
    plot_errors,
    plot_importances,
    plot_margins,
    plot_member_errors,
    plot_regions,
    plot_roc,
    plot_scores,
    plot_votes,
)

__all__ = [
    "Inspection",
    "inspect_model",
    "inspect_results",
    "plot_confusion",
    "plot_errors",
    "plot_importances",
    "plot_margins",
    "plot_member_errors",
    "plot_regions",
    "plot_roc",
    "plot_scores",
    "plot_votes",
    "report_html",
    "write_report",
]
