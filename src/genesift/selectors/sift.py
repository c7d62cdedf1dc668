"""sift: forward selection on a shrunken linear discriminant."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genesift.errors import Range, UserError
from genesift.scoring.metrics import confusion, mcc
from genesift.scoring.splits import stratified_folds
from genesift.selectors.base import GeneSelector, Limits, Training
from genesift.selectors.discriminant import Path, forward


class Sift(GeneSelector):
    """Add, one at a time, the gene that best separates the classes that are still confused."""

    limits: ClassVar[Limits] = {
        "shrinkage": Range(0, 1, whole=False),
        "noise": Range(0, whole=False),
        "max_genes": Range(1),
    }
    repeats = 3
    ranked = True

    def __init__(
        self,
        n_genes: int | None = None,
        shrinkage: float = 0.75,
        noise: float = 1.5,
        max_genes: int = 50,
        random_state: int | None = 0,
    ) -> None:
        self.n_genes = n_genes
        self.shrinkage = shrinkage
        self.noise = noise
        self.max_genes = max_genes
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, include: ArrayLike | None = None
    ) -> Self:
        """Choose the panel. It starts with the columns at the positions in `include`."""
        return self._fit(X, y, groups, include=include)

    def substitutes(self, X: ArrayLike, y: ArrayLike, most: int = 3) -> pd.DataFrame:
        """Rows of `gene`, `substitute` (column indices) and `correlation`, best first for each gene."""
        values = np.asarray(X, np.float32)
        centred = values - values.mean(0)
        centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
        correlations = centred[:, self.genes_].T @ centred
        correlations[:, self.genes_] = 0
        rows = [
            (gene, other, row[other])
            for gene, row in zip(self.genes_, correlations, strict=True)
            for other in np.argsort(-row)[:most]
            if row[other] >= 0.5
        ]
        return pd.DataFrame(rows, columns=["gene", "substitute", "correlation"])

    def _select(self, data: Training, include: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        given = pd.unique(np.asarray([] if include is None else include, np.intp))
        if len(given) > (self.n_genes or np.inf):
            raise UserError(f"{len(given)} genes are included, but n_genes is {self.n_genes}. Raise n_genes.")
        longest = self.n_genes or self.max_genes + len(given)

        def path(X: np.ndarray, y: np.ndarray) -> Path:
            return forward(X, y, longest, given, self.shrinkage, self.noise)

        whole = path(data.X, data.y)
        size = len(whole.genes)
        distances = whole.distances(data.X)
        if self.n_genes is None:
            for train, test in stratified_folds(data.y, data.groups, 5, data.rng()):
                if len(np.unique(data.y[train])) == data.n_classes:
                    distances[:, test] = path(data.X[train], data.y[train]).distances(data.X[test])
            odds = np.exp((distances.min(2, keepdims=True) - distances) / 2)
            loss = 1 - odds[:, np.arange(len(data.y)), data.y] / odds.sum(2)
            lowest = loss[loss.mean(1).argmin()]
            enough = loss.mean(1) <= lowest.mean() + lowest.std() / np.sqrt(len(lowest))
            size = min(size, max(int(enough.argmax()) + 1, 5, len(given)))
        steps = np.arange(1, size + 1)
        scores = mcc(confusion(data.y, distances[:size].argmin(2), data.n_classes))
        self.history_ = pd.DataFrame({"iteration": steps, "mcc": scores, "n_genes": steps})
        self.ranking_ = whole.genes
        return whole.genes[:size], whole.gains[:size]
