"""python docs/bound.py: draw bound.png, the picture in architecture.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

N_BINS, BIN_ROWS = 10, 40
GREY, ORANGE, BLUE = "#9a9a9a", "#d95f02", "#1f5fa8"

chance = np.where(np.arange(N_BINS * BIN_ROWS) < 225, 0.25, 0.8)
is_b = np.random.default_rng(3).random(len(chance)) < chance
left = np.cumsum([[0, 0], *np.column_stack([~is_b, is_b])], axis=0)


def cost(sums):
    """Gini, for both sides."""
    return sum(2 * side.prod(axis=-1) / side.sum(axis=-1).clip(1) for side in (sums, left[-1] - sums))


figure, (plane, line) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
edges = left[::BIN_ROWS]
limit = cost(edges).min()
for b in range(N_BINS):
    low, high = edges[b], edges[b + 1]
    corners = np.array([low, [low[0], high[1]], high, [high[0], low[1]]])
    bound = cost(corners).min()
    colour = ORANGE if bound <= limit else GREY
    plane.fill(*corners.T, facecolor=f"{colour}33", edgecolor=colour)
    plane.plot(*corners[cost(corners).argmin()], "o", color=colour, markersize=5)
    name = "Bound of a bin that is " + ("scanned" if bound <= limit else "pruned")
    line.hlines(bound, b * BIN_ROWS, (b + 1) * BIN_ROWS, color=colour, linewidth=3, label=name)
plane.plot(*left.T, color=BLUE)
plane.set(xlabel="Weight of class A on the left", ylabel="Weight of class B on the left")
plane.set_title("A bin's thresholds lie in a box; the dot is its cheapest corner", fontsize=10)
line.plot(cost(left), color=BLUE, label="Cost of each threshold")
line.plot(np.arange(N_BINS + 1) * BIN_ROWS, cost(edges), "s", color="black", markersize=4, label="Bin edge")
line.axhline(limit, color="black", linestyle=":", label="Limit: the cheapest edge")
line.set(xlabel="Rows on the left, in the column's order", ylabel="Cost")
line.set_title("Only a bin whose bound reaches the limit is scanned", fontsize=10)
entries = {label: handle for handle, label in zip(*line.get_legend_handles_labels(), strict=True)}
figure.legend(entries.values(), entries.keys(), fontsize=9, loc="outside lower center", ncols=3)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
