"""Methods side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from genesift.evaluation.comparison import Comparison
from genesift.report.canvas import (
    ACCENT,
    CONTRAST,
    INK,
    PALE,
    WIDE,
    Drawn,
    Look,
    dot,
    figure,
    looks,
    plot,
    whole_ticks,
)
from genesift.report.charts import curves, grid, intervals, log_axis, steady_y

_BEATEN = "#8d97a2"
_RANDOM = dot(color=CONTRAST, marker="|", markeredgewidth=1.6, markersize=10)
_LARGEST_BUBBLE = 420


@figure
def ranking(comparison: Comparison) -> Drawn | None:
    table = comparison.table.set_index("method")
    if table.empty:
        return None
    beaten = table["difference_high"] < 0
    key = {"Not clearly below the best": dot(color=ACCENT, markersize=6.5)}
    key |= {"Clearly below it": dot(color=_BEATEN, markersize=6.5)} if beaten.any() else {}
    key |= {"Random panels of the same size": _RANDOM} if table["random_mcc"].notna().any() else {}
    colours = [_BEATEN if below else ACCENT for below in beaten]
    axes = intervals(table[["mcc", "mcc_low", "mcc_high"]], "Held-out MCC", colours, key=key, width=WIDE)
    axes.plot(table["random_mcc"].astype(float), np.arange(len(table)), **_RANDOM)
    return Drawn(
        axes,
        "Accuracy on held-out samples",
        "Lines are 95% intervals. Methods are judged by their paired differences on the same folds, so two "
        "can differ clearly even where their intervals overlap.",
    )


@figure
def accuracy_and_runtime(comparison: Comparison) -> Drawn | None:
    table = comparison.table.dropna(subset=["mcc", "runtime_s"])
    if len(table) < 2:
        return None
    key: dict[str, Look] = {
        name: look | {"markersize": 7} for name, look in looks(comparison.results).items()
    }
    axes = plot("Runtime (s)", "Held-out MCC", key=key, height=200)
    seconds = table["runtime_s"].astype(float).clip(1e-3)
    axes.vlines(seconds, table["mcc_low"], table["mcc_high"], color=PALE, linewidth=0.8)
    for name, runtime, score in zip(table["method"], seconds, table["mcc"], strict=True):
        axes.plot(runtime, score, **key[name])
    axes.set_xlim(seconds.min() / 1.8, seconds.max() * 1.8)
    log_axis(axes, "x")
    axes.grid(axis="y")
    caption = "Up and to the left is better. The runtime covers every fold and the delivered panel."
    return Drawn(axes, "Accuracy against runtime", caption)


@figure
def search_curves(comparison: Comparison) -> Drawn | None:
    histories = {name: result.history.dropna(subset="mcc") for name, result in comparison.results.items()}
    lines = {name: (steps["iteration"], steps["mcc"]) for name, steps in histories.items() if len(steps) > 1}
    if not lines:
        return None
    key = {name: look for name, look in looks(histories, lines=True).items() if name in lines}
    axes = curves(lines, "Iteration", "MCC within the search", key=key, height=200)
    whole_ticks(axes.xaxis)
    caption = "Each search's own score on the samples that steer it. These are not estimates of accuracy."
    return Drawn(axes, "The final searches", caption)


@figure
def gene_overlap(comparison: Comparison, title: str = "Genes that the panels share") -> Drawn | None:
    if len(comparison.results) < 2:
        return None
    shared = comparison.overlap.set_index("method")
    sizes = np.diag(shared)
    axes = grid(shared, shared / np.minimum.outer(sizes, sizes).clip(1))
    return Drawn(axes, title, "The diagonal is each panel's size; shading is the share of the smaller panel.")


@figure
def repeated_runs(
    comparison: Comparison, title: str = "Accuracy and size over repeated runs"
) -> Drawn | None:
    runs = comparison.runs
    if not runs["method"].duplicated().any():
        return None
    optimistic = "optimistic_accuracy" in runs
    colours = {name: look["color"] for name, look in looks(comparison.results).items()}
    key: dict[str, Look] = {name: dot(color=colour, markersize=7) for name, colour in colours.items()}
    if optimistic:
        key["Honest estimate, in each method's colour"] = {"color": INK, "linestyle": "--", "linewidth": 1}
    axes = plot(
        "Run", "Optimistic accuracy" if optimistic else "Held-out accuracy", key=key, width=WIDE, height=220
    )
    scale = _LARGEST_BUBBLE / runs["n_genes"].max() * min(1, 20 / runs["method"].value_counts().max())
    for place, (name, own) in enumerate(runs.groupby("method", sort=False)):
        across = np.arange(1, len(own) + 1) + 0.5 * ((place + 0.5) / len(colours) - 0.5)
        up = own["optimistic_accuracy" if optimistic else "accuracy"]
        look = {"alpha": 0.7, "edgecolors": "white", "zorder": 2 + 1 / own["n_genes"].mean()}
        axes.scatter(across, up, own["n_genes"] * scale, colours[name], **look)
        if optimistic:
            axes.axhline(own["accuracy"].mean(), color=colours[name], linestyle="--", linewidth=1)
    axes.margins(0.04, 0.12)
    axes.grid(axis="y")
    whole_ticks(axes.xaxis)
    least, most = runs["n_genes"].min(), runs["n_genes"].max()
    sizes = f"{least} genes in all" if least == most else f"from {least} to {most} genes"
    warning = " Bubbles score the samples that chose the genes; dashed lines do not." if optimistic else ""
    return Drawn(axes, title, f"A bubble is one seed, and its area is the panel's size: {sizes}.{warning}")


@figure
def parameter_study(trials: Mapping[str, pd.DataFrame], parameter: str, title: str) -> Drawn | None:
    """The mean MCC at each value of a parameter, with a line for each cohort's trials."""
    means = {cohort: table.groupby(parameter)["mcc"].mean().dropna() for cohort, table in trials.items()}
    lines = {cohort: (mean.index, mean) for cohort, mean in means.items() if len(mean)}
    if not lines:
        return None
    key = {cohort: look | {"linestyle": "-"} for cohort, look in looks(lines).items()}
    axes = curves(lines, parameter, "Held-out MCC", key=key)
    steady_y(axes, 0.1)
    caption = "Trials share their folds. The highest point of a line is somewhat optimistic."
    return Drawn(axes, title, caption)
