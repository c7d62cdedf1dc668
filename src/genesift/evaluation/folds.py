"""The task that is mapped over folds: choose genes on the training part, and score the test part."""

import time
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from genesift.evaluation.calibration import Calibration, choose_threshold
from genesift.evaluation.delivery import Details, details_of
from genesift.evaluation.design import Design
from genesift.evaluation.model import Model
from genesift.evaluation.parts import Choice, Parts, with_parameters
from genesift.evaluation.protocols import Fold
from genesift.scoring.splits import stratified_folds
from genesift.selectors.anova import Anova
from genesift.selectors.base import GeneSelector
from genesift.selectors.pool import Forests

_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200)


@dataclass(frozen=True, eq=False)
class FoldTask:
    """One fit. `forests` are those already grown on this fold.

    A `thorough` fit adds the controls, and one that may be `delivered` describes its genes.
    """

    selector: GeneSelector
    fold: Fold
    forests: Forests | None = None
    thorough: bool = False
    delivered: bool = False


@dataclass(frozen=True, eq=False)
class FoldFit:
    """A fold's genes, as positions in the cohort, and its test samples' scores.

    A thorough fit has more calls on those samples: by `random` panels and by the ranking's leading genes
    (`by_size`). Its `extras` are the calls from `clinical_only` and `genes_only` where there are
    covariates, and with two classes the positive one's `probability` and what is `called` at the threshold.
    """

    genes: np.ndarray
    scores: np.ndarray
    history: pd.DataFrame
    forests: Forests | None
    seconds: float
    details: Details | None
    random: list[np.ndarray] = field(default_factory=list)
    by_size: dict[int, np.ndarray] = field(default_factory=dict)
    extras: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def predicted(self) -> np.ndarray:
        return self.scores.argmax(1)


def fit_fold(design: Design, task: FoldTask, threads: int) -> FoldFit:
    return fit_parts(Parts.of(design, task.fold), task, threads)


def fit_parts(parts: Parts, task: FoldTask, threads: int) -> FoldFit:
    """As `fit_fold`, for a caller that keeps the preprocessed fold."""
    start = time.perf_counter()
    choice = parts.choose(task.selector, threads, task.forests)
    fit = FoldFit(
        genes=parts.preprocess.kept_[choice.genes],
        scores=parts.score(choice.genes) if len(parts.test) else np.empty((0, 0)),
        history=getattr(choice.selector, "history_", pd.DataFrame(columns=["iteration", "mcc", "n_genes"])),
        forests=getattr(choice.selector, "forests_", None),
        seconds=time.perf_counter() - start,
        details=details_of(parts, choice) if task.delivered else None,
    )
    if task.thorough:
        _add_controls(fit, parts, task, choice, threads)
    return fit


def calibrated_model(parts: Parts, genes: np.ndarray, held_out: list[tuple[np.ndarray, np.ndarray]]) -> Model:
    """A model of the training part, calibrated on held-out scores: pairs of its rows and their scores."""
    rows, scores = (np.concatenate(column) for column in zip(*held_out, strict=True))
    y, repeats = parts.y[rows], len(rows) / len(np.unique(rows))
    protocol, positive, threshold = parts.design.protocol, parts.design.positive, None
    if protocol.goal and len(np.unique(y)) == 2:
        goals = protocol.sensitivity, protocol.specificity
        threshold = choose_threshold(scores[:, positive], y == positive, *goals, repeats)
    return Model(
        parts.fit(genes), parts.covariates, Calibration.learn(scores, y, repeats), positive, threshold
    )


def _add_controls(fit: FoldFit, parts: Parts, task: FoldTask, choice: Choice, threads: int) -> None:
    for size in _SIZES:
        if len(parts.included) <= size <= len(choice.ranking):
            fit.by_size[size] = parts.call(choice.ranking[:size])
    if task.fold.repeat == 0:
        fit.random.extend(parts.call(panel) for panel in parts.random_panels(len(choice.genes)))
    if parts.design.cohort.covariates is not None:
        fit.extras["clinical_only"] = parts.call(choice.genes[:0])
        fit.extras["genes_only"] = parts.call(choice.genes, clinical=False)
    if parts.design.positive is not None:
        model = _inner_model(parts, task.selector, choice.genes, threads)
        fit.extras["probability"] = model.probabilities(fit.scores)[:, parts.design.positive]
        fit.extras["called"] = model.call(fit.scores)


def _inner_model(parts: Parts, selector: GeneSelector, genes: np.ndarray, threads: int) -> Model:
    """A model calibrated within the training part.

    Genes that were chosen on a sample flatter its score, so the inner folds choose again. Unless a
    threshold hangs on it, a slow method is spared that: of its own genes, which are flattered, and an
    F-test's, which may be better than its own, the less confident calibration is taken.
    """

    def calibrated(chooser: GeneSelector | None) -> Model:
        return calibrated_model(parts, genes, _inner_scores(parts, chooser, genes, threads))

    if parts.design.protocol.goal or selector.instant:
        return calibrated(with_parameters(selector, n_genes=len(genes)))
    return min(calibrated(None), calibrated(Anova(len(genes))), key=lambda model: model.calibration.slope)


def _inner_scores(
    parts: Parts, chooser: GeneSelector | None, genes: np.ndarray, threads: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    design, held_out = parts.design, []
    for train, test in stratified_folds(parts.y, parts.groups, 5 if design.protocol.goal else 3, design.seed):
        if len(np.unique(parts.y[train])) > 1:
            inner = parts.inner(train, test)
            held_out.append((test, inner.score(inner.choose(chooser, threads).genes if chooser else genes)))
    # With too few patients for an inner split, constant scores give the prevalence as the probability.
    return held_out or [(np.arange(len(parts.y)), np.zeros((len(parts.y), len(design.classes))))]
