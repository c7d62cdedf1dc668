"""Class means and within-class variances, from which the quick methods start."""

from dataclasses import dataclass

import numpy as np

_BLOCK_VALUES = 2**18


@dataclass(frozen=True)
class Moments:
    """Samples per class, each class's mean of each gene, and each gene's pooled within-class variance."""

    counts: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @property
    def freedom(self) -> int:
        return max(int(self.counts.sum()) - len(self.counts), 1)

    def f_statistics(self) -> np.ndarray:
        """One-way ANOVA's F: 0 for a constant gene, and finite even where the classes do not vary."""
        offsets = self.means - self.means[0]
        offsets -= self.counts @ offsets / self.counts.sum()
        between = self.counts @ offsets**2 / (len(self.counts) - 1)
        return between / np.maximum(self.variances, between * 1e-12 + 1e-300)


def class_moments(X: np.ndarray, y: np.ndarray) -> Moments:
    """The moments of class codes that run from 0 with none missing. `X` is read in small blocks."""
    counts = np.bincount(y)
    means, squares = np.empty((len(counts), X.shape[1])), np.zeros(X.shape[1])
    height = max(_BLOCK_VALUES // X.shape[1], 8)
    for code, count in enumerate(counts):
        rows = np.flatnonzero(y == code)
        # Measured from one of the class's own samples, values lose no precision to a large mean.
        origin, total = X[rows[0]], np.zeros(X.shape[1])
        for start in range(0, count, height):
            block = X[rows[start : start + height]]
            block -= origin
            total += block.sum(0)
            squares += np.einsum("ij,ij->j", block, block)
        means[code] = origin + total / count
        squares -= total**2 / count
    return Moments(counts, means, np.maximum(squares, 0) / max(len(y) - len(counts), 1))


def standardised(X: np.ndarray) -> np.ndarray:
    """A copy in which each gene has mean 0 and variance 1, or is all 0 if it is constant."""
    centred = X - X[0]
    centred -= centred.mean(0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    centred /= np.where(spread > 0, spread, 1)
    return centred
