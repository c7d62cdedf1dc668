"""Forward selection by Mahalanobis distance, on an incremental Cholesky factor."""

import numpy as np

from genesift.kernels.device import kernel

_LEAST_VARIANCE = np.float32(1e-4)
_ONE, _QUARTER = np.float32(1), np.float32(0.25)


def add_genes(
    residuals: np.ndarray, gaps: np.ndarray, weights: np.ndarray, size: int, forced: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add `size` genes, each time the one that most lowers the sum of `weights * overlap` over the pairs.

    All arrays are float32. Genes have variance 1, and two genes' covariance is the product of their columns
    of `residuals`. `gaps` has a row of mean differences for each pair of classes. The first `forced`
    columns are taken first.

    Returns the genes, the sum after each, and the lower Cholesky factor of their covariance.
    """
    genes, losses = np.empty(size, np.intp), np.empty(size)
    rows = np.zeros((size, gaps.shape[1]), np.float32)
    _add_genes(residuals, gaps.copy(), weights, forced, genes, losses, rows)
    return genes, losses, rows[:, genes].T


@kernel
def _add_genes(
    residuals: np.ndarray,
    gaps: np.ndarray,
    weights: np.ndarray,
    forced: int,
    genes: np.ndarray,
    losses: np.ndarray,
    rows: np.ndarray,
) -> None:
    # Invariant: `gaps` and `variances` are what is left of each gene after regression on the chosen ones.
    variances = np.ones(gaps.shape[1], np.float32)
    separations = np.zeros(len(gaps), np.float32)
    for step in range(len(genes)):
        candidates = _losses(gaps, variances, separations, weights)
        for earlier in genes[:step]:
            candidates[earlier] = np.inf
        gene = step if step < forced else np.argmin(candidates)
        genes[step], losses[step] = gene, candidates[gene]

        row, pivot = rows[step], np.sqrt(variances[gene])
        for sample in residuals:
            _add(row, sample, sample[gene] / pivot)
        for earlier_row in rows[:step]:
            _add(row, earlier_row, -earlier_row[gene] / pivot)
        for earlier in genes[:step]:
            row[earlier] = 0
        row[gene] = pivot

        for pair in range(len(gaps)):
            gained = gaps[pair, gene] / pivot
            separations[pair] += gained * gained
            _add(gaps[pair], row, -gained)
        for other in range(len(row)):
            variances[other] = max(variances[other] - row[other] * row[other], _LEAST_VARIANCE)


@kernel
def _losses(
    gaps: np.ndarray, variances: np.ndarray, separations: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The weighted overlap with each gene added. A pair at squared distance D overlaps by (1 + D/4)^-2."""
    losses = np.zeros(len(variances), np.float32)
    for pair in range(len(gaps)):
        gap, separation, weight = gaps[pair], separations[pair], weights[pair]
        for gene in range(len(variances)):
            apart = _ONE + _QUARTER * (separation + gap[gene] * gap[gene] / variances[gene])
            losses[gene] += weight / (apart * apart)
    return losses


@kernel
def _add(total: np.ndarray, row: np.ndarray, times: float) -> None:
    for gene in range(len(total)):
        total[gene] += times * row[gene]
