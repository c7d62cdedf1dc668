import numpy as np
import pytest

from genesift.selectors import DNNFS
from tests.synthetic import planted


@pytest.mark.parametrize(("samples", "genes"), [(24, 100), (90, 30), (90, 1000)])
def test_finds_planted_genes_whether_samples_or_genes_are_more(samples, genes):
    cohort = planted(samples, genes, classes=3, signal=6, effect=4)
    assert set(DNNFS(n_genes=6).fit(cohort.X, cohort.y).genes_) == set(range(6))


def test_finds_a_pair_that_matters_only_together():
    X = np.random.default_rng(0).normal(size=(400, 10))
    assert set(DNNFS(n_genes=2).fit(X, X[:, 3] * X[:, 7] > 0).genes_) == {3, 7}
