import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, hypergeom

from genesift.biology.enrichment import Enrichment, ease
from genesift.biology.gene_sets import bundled_go, read_gmt
from genesift.errors import UserError


def genes(*numbers):
    return [f"G{number}" for number in numbers]


@pytest.fixture
def sets(tmp_path):
    terms = {"first": range(10), "second": range(5, 40), "unmeasured": range(200, 300), "far": range(40, 80)}
    path = tmp_path / "sets.gmt"
    path.write_text("".join("\t".join([name, "", *genes(*span)]) + "\n" for name, span in terms.items()))
    return [read_gmt(path)]


@pytest.mark.parametrize(
    ("k", "n", "K", "N", "david"), [(8, 182, 63, 6879, 0.00123998444), (3, 40, 13, 4210, 0.00611611017)]
)
def test_ease_is_davids(k, n, K, N, david):
    assert ease(np.array([k]), n, np.array([K]), N)[0] == pytest.approx(david, rel=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_ease_is_the_hypergeometric_tail(seed):
    rng = np.random.default_rng(seed)
    N = rng.integers(2, 10 ** rng.integers(1, 5))
    n, K = rng.integers(1, min(N, 200) + 1), rng.integers(1, N + 1, 20)
    k = rng.integers(np.maximum(1, n + K - N), np.minimum(n, K) + 1)
    np.testing.assert_allclose(ease(k, n, K, N), hypergeom.sf(k - 2, N, K, n - 1), rtol=1e-8, atol=1e-300)


def test_the_background_is_the_measured_genes_with_an_annotation(sets):
    table = Enrichment(sets, pd.Index(genes(*range(100)))).test(genes(6, 0, 1, 5, 5, 50, 90, 200))
    counts = table[["term", "count", "panel_size", "term_size", "background_size", "genes"]]
    assert counts.to_numpy().tolist() == [
        ["first", 4, 5, 10, 80, "G6; G0; G1; G5"],
        ["second", 2, 5, 35, 80, "G6; G5"],
    ]
    p = [hypergeom.sf(2, 80, 10, 4), hypergeom.sf(0, 80, 35, 4)]
    np.testing.assert_allclose(table["p_value"], p)
    np.testing.assert_allclose(table["q_value"], false_discovery_control([*p, 1])[:2])
    assert table.loc[0, "fold_enrichment"] == pytest.approx((4 / 5) / (10 / 80))


def test_size_limits_drop_terms_but_keep_the_background(sets):
    table = Enrichment(sets, pd.Index(genes(*range(100))), max_size=20).test(genes(5, 6))
    assert table[["term", "background_size"]].to_numpy().tolist() == [["first", 80]]


def test_one_gene_enriches_nothing(sets):
    table = Enrichment([*sets, bundled_go()], pd.Index(["TP53", "MDM2", *genes(1, 2)])).test(genes(1))
    assert table.empty
    assert {"term", "count", "p_value", "q_value"} <= set(table)


def test_genes_that_no_set_holds_are_a_reason_to_skip(sets):
    with pytest.raises(UserError, match="1007_s_at"):
        Enrichment(sets, pd.Index(["1007_s_at"]))
    with pytest.raises(UserError, match="panel"):
        Enrichment(sets, pd.Index(genes(*range(100)))).test(genes(90, 91))


@pytest.mark.slow
def test_agrees_with_gseapy(real_data):
    import gseapy

    with gzip.open(real_data / "annotation" / "go_mf_human.gmt.gz", "rt") as lines:
        terms = {row[0]: row[2:] for row in (line.rstrip("\n").split("\t") for line in lines)}
    measured = sorted(set().union(*terms.values()))[::2]
    panel = sorted(set(terms["GO:0016301"]) & set(measured))[:20] + measured[::300]
    ours = Enrichment([bundled_go()], pd.Index(measured)).test(panel).set_index("id")
    ours = ours[ours["collection"] == "GO MF"]

    theirs = gseapy.enrich(panel, terms, background=measured, no_plot=True).results.set_index("Term")
    overlap = theirs["Overlap"].str.split("/", expand=True).astype(int)
    assert set(ours.index) == set(overlap.index[overlap[0] >= 2])
    k, n, K, N = (ours[column] for column in ("count", "panel_size", "term_size", "background_size"))
    np.testing.assert_array_equal(np.c_[k, K], overlap.loc[ours.index])
    # GSEApy gives Fisher's p of the same four numbers, from which EASE takes one hit away.
    np.testing.assert_allclose(hypergeom.sf(k - 1, N, K, n), theirs.loc[ours.index, "P-value"], rtol=1e-6)
    np.testing.assert_allclose(hypergeom.sf(k - 2, N, K, n - 1), ours["p_value"], rtol=1e-6)
