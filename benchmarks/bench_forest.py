"""The forest pool, Boruta and HSIC Lasso beside their public implementations, on one thread each."""

import contextlib
import io
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.bench_cuda import training_part
from benchmarks.harness import Row, faster, seconds
from genesift.selectors import EGFAFS, Boruta, HSICLasso

PEER_FORESTS = 15


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        yield from pool("tcga_luad_fpkm", 592, targets=(40, 10))
        yield from pool("breast_scanb_pam50", 400, targets=(15, 4))
        yield boruta()
        yield hsic_lasso()


def pool(name: str, samples: int, targets: tuple[float, float]) -> Iterator[Row]:
    X, y = training_part(name, samples)
    EGFAFS(num=1).grow_forests(X, y)
    one, two = (EGFAFS(n_jobs=n_jobs).grow_forests(X, y) for n_jobs in (1, 2))
    for (label, forest), target in zip(peer_forests().items(), targets, strict=False):
        hands = iter(one.genes)
        each = seconds(
            lambda forest=forest, hands=hands: forest.fit(X[:, next(hands)], y).feature_importances_,
            PEER_FORESTS,
        )
        work = f"2,000 forests on {name}, beside {label} (scaled from {PEER_FORESTS} forests)"
        yield faster(work, one.seconds, each * len(one), target)
    yield faster("The same, two cores against one", two.seconds, one.seconds, 1.8)
    same = np.array_equal(one.importances, two.importances)
    yield Row("The same importances on both", str(same), "True", same)


def peer_forests() -> dict[str, RandomForestClassifier]:
    forests = {"scikit-learn": RandomForestClassifier(n_jobs=1)}
    with contextlib.suppress(ImportError):  # It is built for x86-64 alone.
        from sklearnex.ensemble import RandomForestClassifier as IntelForest

        forests["scikit-learn-intelex"] = IntelForest(n_jobs=1)
    return forests


def boruta() -> Row:
    from boruta import BorutaPy

    X, y = training_part("breast_scanb_pam50", 400)
    X = X[:, :500]
    ours = Boruta(rounds=10, n_jobs=1).fit(X, y)
    peer = BorutaPy(RandomForestClassifier(max_depth=5), "auto", max_iter=11, random_state=0)
    times = seconds(lambda: ours.fit(X, y)), seconds(lambda: peer.fit(X, y), 1)
    return faster("boruta, 10 rounds on 500 genes of breast_scanb_pam50, beside Boruta", *times, 2)


def hsic_lasso() -> Row:
    import pyHSICLasso

    X, y = training_part("breast_scanb_pam50", 400)
    X = X[:, :1500]
    peer = pyHSICLasso.HSICLasso()
    peer.input(X, y)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: peer.classification(50, n_jobs=1), 1)
    ours = seconds(lambda: HSICLasso(50, n_jobs=1).fit(X, y))
    return faster("hsic_lasso, 50 of 1,500 genes of breast_scanb_pam50, beside pyHSICLasso", ours, theirs, 2)
