"""Checks on the samples themselves."""

import math

import pandas as pd
from matplotlib.axes import Axes

from genesift.evaluation.result import Result
from genesift.report.canvas import INK, Drawn, dot, figure, looks
from genesift.report.charts import scatter
from genesift.report.text import number

_MOST_POINTS = 1200
_MOST_BATCHES = 10
_RING = dot(markerfacecolor="none", markeredgecolor=INK, markeredgewidth=0.8, markersize=9)


@figure
def pca_by_class(result: Result) -> Drawn | None:
    drawn = _components(result, _by_class(result))
    caption = "Principal components, found without the labels or the panel."
    return drawn and Drawn(drawn.axes, "Samples by class", caption + drawn.caption)


@figure
def pca_by_batch(result: Result) -> Drawn | None:
    if "batch" not in result.samples:
        return None
    batch = result.samples["batch"].astype(str)
    sizes = batch.value_counts()
    named = sorted(sizes.index if len(sizes) <= _MOST_BATCHES else sizes.index[: _MOST_BATCHES - 1])
    rest = f"{len(sizes) - len(named)} smaller batches"
    shown = pd.Categorical(batch.where(batch.isin(named), rest), [*named, rest]).remove_unused_categories()
    drawn = _components(result, shown)
    caption = "The same components. Batches that lie apart differ in many genes."
    return drawn and Drawn(drawn.axes, "Samples by batch", caption + drawn.caption)


@figure
def sample_depth(result: Result) -> Drawn | None:
    samples = result.samples
    if not _has(samples, "depth", "detected") or samples["detected"].nunique() < 2:
        return None
    millions = samples["depth"].median() >= 1e5
    points = samples.assign(depth=samples["depth"] / (1e6 if millions else 1))
    title = "Depth (millions)" if millions else "Depth"
    axes, remark = _samples(points, _by_class(result), {"depth": title, "detected": "Genes detected"})
    axes.yaxis.set_label_coords(-37 / axes.bbox.width, 0.5)
    caption = "A class that differs from the others here may differ for technical reasons."
    return Drawn(axes, "Depth and genes detected", caption + remark)


def _by_class(result: Result) -> pd.Categorical:
    return pd.Categorical(result.samples["label"], list(result.metrics["classes"]))


def _has(samples: pd.DataFrame, *columns: str) -> bool:
    return all(column in samples and samples[column].notna().any() for column in columns)


def _components(result: Result, kinds: pd.Categorical) -> Drawn | None:
    if not _has(result.samples, "pc1", "pc2"):
        return None
    shares = [f" ({number(share, '.0%')} of variance)" for share in result.metrics.get("pca_explained") or ()]
    titles = {f"pc{i}": f"PC{i}{share}" for i, share in enumerate([*shares, "", ""][:2], 1)}
    axes, remark = _samples(result.samples, kinds, titles)
    return Drawn(axes, "", remark)


def _samples(samples: pd.DataFrame, kinds: pd.Categorical, titles: dict[str, str]) -> tuple[Axes, str]:
    """Two columns against each other with outliers ringed, and the caption's remarks on both."""
    x, y = titles
    step = math.ceil(len(samples) / _MOST_POINTS)
    odd = samples["outlier"].fillna(False).astype(bool)
    drawn = odd | (samples.groupby(kinds.codes).cumcount() % step == 0)
    parts = {name: samples[drawn & (kinds == name)] for name in kinds.categories}
    points = {name: (part[x], part[y]) for name, part in parts.items()}
    axes = scatter(points, titles[x], titles[y], key=looks(parts), height=200)
    axes.plot(samples.loc[odd, x], samples.loc[odd, y], **_RING)
    return axes, " Rings mark outliers." * bool(odd.any()) + f" One sample in {step} is drawn." * (step > 1)
