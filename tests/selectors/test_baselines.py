"""The quick baselines against independent implementations."""

import numpy as np
import pytest
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from genesift.selectors import MRMR, SVMRFE, Anova, ElasticNet, RandomGenes
from tests.synthetic import planted


def unbalanced(classes, genes=200, seed=0):
    cohort = planted(samples=90, genes=genes, classes=classes, signal=6, effect=1.0, seed=seed)
    kept = (cohort.y != "c0") | (np.arange(90) < 45)
    return cohort.X[kept], cohort.y[kept]


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_anova_gives_scikit_learns_statistics(classes, offset):
    X, y = unbalanced(classes, genes=20_000)
    X = X + np.float32(offset)
    expected = f_classif(X.to_numpy(np.float64), y)[0]
    fitted = Anova(n_genes=30).fit(X, y)
    assert fitted.genes_.tolist() == np.argsort(-expected)[:30].tolist()
    assert fitted.scores_ == pytest.approx(expected[fitted.genes_], rel=1e-4)


def test_anova_puts_a_perfect_marker_first_and_a_constant_gene_last():
    X, y = unbalanced(2, genes=10)
    X = X.assign(G0=np.float32(0.1), G9=(y == "c1").astype(np.float32))
    fitted = Anova(n_genes=10).fit(X, y)
    assert (fitted.genes_[0], fitted.genes_[-1], fitted.scores_[-1]) == (9, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 4])
def test_mrmr_chooses_the_genes_of_its_package(classes):
    from mrmr import mrmr_classif

    X, y = unbalanced(classes)
    X = X.assign(G50=X["G1"] + 0.3 * X["G50"], G51=np.float32(1))
    expected = mrmr_classif(X.astype(np.float64), y, K=15, n_jobs=1, show_progress=False)
    assert X.columns[MRMR(n_genes=15).fit(X, y).genes_].tolist() == expected


def test_mrmr_passes_over_a_near_copy_that_anova_takes():
    cohort = planted(signal=1, effect=3)
    X = cohort.X.assign(G1=cohort.X["G0"] + 0.01 * cohort.X["G1"])
    assert set(Anova(n_genes=2).fit(X, cohort.y).genes_) == {0, 1}
    assert len({0, 1} & set(MRMR(n_genes=2).fit(X, cohort.y).genes_)) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_svm_rfe_keeps_the_genes_of_scikit_learns(classes):
    X, y = unbalanced(classes, genes=25)
    peer = RFE(SVC(kernel="linear", class_weight="balanced"), n_features_to_select=6).fit(
        scale(X.astype(float)), y
    )
    assert SVMRFE(n_genes=6, step=0).fit(X, y).get_support().tolist() == peer.support_.tolist()


@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_elastic_net_finds_scikit_learns_coefficients(l1_ratio):
    X, y = unbalanced(2, genes=300)
    Z = scale(X.astype(float))
    emptying = np.abs(Z[y == "c1"].mean(0) - Z[y == "c0"].mean(0)).max() / 4 / l1_ratio
    peer = LogisticRegression(
        C=1 / (0.2 * emptying * len(y)),
        l1_ratio=l1_ratio,
        class_weight="balanced",
        solver="saga",
        tol=1e-5,
        max_iter=5000,
        random_state=0,
    ).fit(Z, y)
    fitted = ElasticNet(n_genes=300, l1_ratio=l1_ratio, penalty=0.2).fit(X, y)
    assert np.maximum(fitted.scores_, 0) == pytest.approx(np.abs(peer.coef_[0, fitted.genes_]), abs=0.01)


def test_random_genes_are_drawn_evenly_whatever_the_signal():
    cohort = planted(genes=10)
    X, y = cohort.X.to_numpy(), cohort.y.to_numpy()
    draws = [RandomGenes(n_genes=5, random_state=seed).fit(X, y).get_support() for seed in range(200)]
    assert np.mean(draws, axis=0) == pytest.approx(0.5, abs=0.12)
