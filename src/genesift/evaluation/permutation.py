"""A p-value for the whole pipeline, from running it again on shuffled labels."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from genesift.evaluation.design import Design
from genesift.evaluation.folds import FoldTask, fit_fold
from genesift.selectors.base import GeneSelector


def shuffle(
    y: np.ndarray, groups: np.ndarray | None, batch: np.ndarray | None, seed: list[int]
) -> np.ndarray:
    """For each sample, the sample whose label it takes.

    Patients of one class trade labels whole, with patients from the same batches. A patient with
    several classes has them shuffled among their own samples, again within a batch.
    """
    rng = np.random.default_rng(seed)
    batch = np.zeros(len(y)) if batch is None else batch
    patients = defaultdict(list)
    for row, group in enumerate(range(len(y)) if groups is None else groups):
        patients[group].append(row)
    traders = defaultdict(list)
    for group, rows in patients.items():
        if len(set(y[rows])) == 1:
            traders["between", frozenset(batch[rows])].append(rows)
        else:
            for row in rows:
                traders["within", frozenset([(group, batch[row])])].append([row])
    source = np.arange(len(y))
    for units in traders.values():
        for taker, giver in zip(units, rng.permutation(len(units)), strict=True):
            source[taker] = np.resize(units[giver], len(taker))
    return source


def permuted_mcc(design: Design, task: tuple[GeneSelector, int], threads: int) -> float:
    """One repeat of the protocol on shuffled labels.

    Covariates move with the labels, so that what is tested is the genes and not the clinic.
    """
    selector, number = task
    cohort = design.cohort
    source = shuffle(design.y, design.groups, design.batch, [design.seed, 2, number])
    known = {"y": cohort.y, "covariates": cohort.covariates}
    moved = {name: part.iloc[source].set_axis(part.index) for name, part in known.items() if part is not None}
    shuffled = replace(design, cohort=replace(cohort, **moved), protocol=replace(design.protocol, repeats=1))
    folds = shuffled.folds(1)
    predicted = [fit_fold(shuffled, FoldTask(selector, fold), threads).predicted for fold in folds]
    return shuffled.calls(folds, predicted).estimate()


def p_value(observed: float, permuted: np.ndarray) -> float:
    return float((1 + (permuted >= observed - 1e-12).sum()) / (1 + len(permuted)))
