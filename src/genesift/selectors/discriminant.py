"""Forward selection on a shrunken linear discriminant."""

from dataclasses import dataclass

import numpy as np

from genesift.selectors.moments import class_moments


@dataclass(frozen=True)
class Path:
    """Genes in the order added, and the discriminant on every prefix of them."""

    genes: np.ndarray
    gains: np.ndarray
    means: np.ndarray
    factor: np.ndarray

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances, by panel size, sample and class."""
        whiten = np.linalg.inv(self.factor)
        samples, centres = whiten @ X[:, self.genes].T, whiten @ self.means.T
        return np.cumsum((samples[:, :, None] - centres[:, None, :]) ** 2, axis=0)


def forward(X: np.ndarray, y: np.ndarray, size: int, include: np.ndarray, r: float, f: float) -> Path:
    moments = class_moments(X, y)
    size = min(size, X.shape[1])
    first, second = np.triu_indices(len(moments.counts), 1)
    weights = np.sqrt(moments.counts[first] * moments.counts[second])
    weights /= weights.sum()
    gaps = (moments.means[first] - moments.means[second]).astype(np.float32)
    varying = moments.variances[moments.variances > 0]
    variances = (moments.variances + f * (np.median(varying) if len(varying) else 1) + 1e-9).astype(
        np.float32
    )
    rows = np.zeros((size, X.shape[1]), np.float32)
    genes, losses, separation = np.empty(size, np.intp), np.ones(size + 1), np.zeros(len(first), np.float32)
    for step in range(size):
        loss = weights @ (4 / (4 + separation[:, None] + gaps**2 / variances))
        loss[genes[:step]] = np.inf
        gene = genes[step] = include[step] if step < len(include) else loss.argmin()
        losses[step + 1] = loss[gene]
        residual = (X[:, gene] - moments.means[y, gene]).astype(np.float32)
        covariance = (1 - r) / moments.freedom * (residual @ X) - rows[:step, gene] @ rows[:step]
        covariance[gene], covariance[genes[:step]] = variances[gene], 0
        pivot = np.sqrt(variances[gene])
        rows[step], gained = covariance / pivot, gaps[:, gene] / pivot
        separation += gained**2
        gaps -= gained[:, None] * rows[step]
        variances = np.maximum(variances - rows[step] ** 2, 1e-9)
    return Path(genes, -np.diff(losses), moments.means[:, genes], rows[:, genes].T.astype(np.float64))
