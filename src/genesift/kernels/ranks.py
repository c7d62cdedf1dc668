"""Each gene's order of samples, which is all that a tree needs to know of its values."""

import numpy as np

from genesift.kernels.device import kernel

POSITION, BELOW, THROUGH = range(3)
"""A sample's own place in the sorted gene; how many samples are lower; how many are lower or equal."""


def empty_ranks(n_genes: int, n_samples: int) -> np.ndarray:
    return np.empty((n_genes, 3, n_samples), np.uint16 if n_samples < 2**16 else np.uint32)


def fill_ranks(values: np.ndarray, ranks: np.ndarray) -> None:
    """Rank each row of `values`, which is genes x samples."""
    _number_ties(values, np.argsort(values, axis=1), ranks)


@kernel
def _number_ties(values: np.ndarray, orders: np.ndarray, ranks: np.ndarray) -> None:
    n_samples = values.shape[1]
    for gene in range(len(values)):
        row, order, rank = values[gene], orders[gene], ranks[gene]
        below, last = 0, np.float32(np.nan)
        for position in range(n_samples):
            sample = np.uintp(order[position])
            below, last = below if row[sample] == last else position, row[sample]
            rank[POSITION, sample], rank[BELOW, sample] = position, below
        through, last = 0, np.float32(np.nan)
        for position in range(n_samples - 1, -1, -1):
            sample = np.uintp(order[position])
            through, last = through if row[sample] == last else position + 1, row[sample]
            rank[THROUGH, sample] = through


@kernel
def shuffle_ranks(ranks: np.ndarray, rng: np.random.Generator) -> None:
    """Deal each gene's values to the samples at random, in place."""
    for rank in ranks:
        for sample in range(1, rank.shape[1]):
            other = int(rng.random() * (sample + 1))
            for row in range(3):
                rank[row, sample], rank[row, other] = rank[row, other], rank[row, sample]
