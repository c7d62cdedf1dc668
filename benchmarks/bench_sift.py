"""The speed of sift, and of mRMR beside the mrmr-selection package."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Row, at_most, faster, real_data, seconds
from genesift import Preprocess, read_cohort
from genesift.compute import thread_map
from genesift.selectors import MRMR, Sift

# mrmr-selection's time grows at least in step with the genes, so a part of them, scaled up, flatters it.
PEER_SHARE = 8


def run() -> Iterator[Row]:
    Sift().fit(*_cohort(20, 50))
    X, y = _cohort(96, 20_000)
    shuffles = [np.random.default_rng(seed).permutation(y) for seed in range(1000)]
    for jobs, work in ((1, "one thread"), (None, "all cores")):
        taken = seconds(lambda jobs=jobs: thread_map(lambda y: Sift(20).fit(X, y), shuffles, jobs), runs=1)
        yield at_most(f"1,000 fits of 20 genes on 96 x 20,000, {work}", taken, 20)

    yield at_most("16 fits that choose the size, 126 x 8,466", 16 * _fit_seconds(126, 8466, 4), 1)
    usual = _fit_seconds(600, 20_000)
    yield at_most("16 fits that choose the size, 600 x 20,000", 16 * usual, 5)
    yield at_most("6,000 x 20,000 against 600 x 20,000", _fit_seconds(6000, 20_000) / usual, 12, "times")
    yield Row(
        "A fit that chooses the size, 200 x 200,000, 10 classes", f"{_fit_seconds(200, 200_000, 10):.2f} s"
    )
    yield from _beside_mrmr_selection()


def _beside_mrmr_selection() -> Iterator[Row]:
    from mrmr import mrmr_classif

    cohort = read_cohort(real_data() / "cohorts" / "tcga_luad_fpkm.parquet")
    X, y = Preprocess().fit_transform(cohort.X), cohort.y.to_numpy()
    part = pd.DataFrame(X[:, ::PEER_SHARE])
    peer = PEER_SHARE * seconds(
        lambda: mrmr_classif(part, pd.Series(y), 50, n_jobs=1, show_progress=False), runs=1
    )
    against = f"against mrmr-selection (timed on one gene in {PEER_SHARE} and scaled), one thread each"
    yield faster(f"sift, 50 genes from LUAD, {against}", seconds(lambda: Sift(50).fit(X, y)), peer, 100)
    yield faster(f"mrmr, 50 genes from LUAD, {against}", seconds(lambda: MRMR(50).fit(X, y)), peer, 2)


def _fit_seconds(samples: int, genes: int, classes: int = 2) -> float:
    X, y = _cohort(samples, genes, classes)
    return seconds(lambda: Sift().fit(X, y))


def _cohort(samples: int, genes: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    X, y = (
        np.random.default_rng(0).standard_normal((samples, genes), np.float32),
        np.arange(samples) % classes,
    )
    X[:, :40] += y[:, None] == np.arange(40) % classes
    return X, y
