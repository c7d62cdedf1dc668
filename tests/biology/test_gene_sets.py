import gzip

import numpy as np
import pandas as pd
import pytest

from genesift.biology.gene_sets import BUNDLED_GO, GeneSets, bundled_go, read_gaf, read_gmt
from genesift.errors import UserError

ONTOLOGY = """format-version: 1.2
data-version: releases/2030-01-02

[Term]
id: GO:1
name: root
namespace: biological_process

[Term]
id: GO:2
name: child
namespace: biological_process
alt_id: GO:22
is_a: GO:1 ! root

[Term]
id: GO:3
name: part
namespace: biological_process
relationship: part_of GO:2 ! child

[Term]
id: GO:4
name: regulator
namespace: biological_process
relationship: regulates GO:2 ! child

[Term]
id: GO:5
name: obsolete thing
namespace: molecular_function
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


def members(sets):
    rows = np.split(sets.genes.to_numpy()[sets.members.indices], sets.members.indptr[1:-1])
    return {name: set(row) for name, row in zip(sets.terms["id"], rows, strict=True)}


def test_gmt_as_people_save_it(tmp_path):
    text = "\ufeffA set\thttp://example.org\tNA\t B \tNA\t\t\r\n\r\nGO:7\tits title\t007\r\nempty\tna\r\n"
    path = tmp_path / "my.sets.gmt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    for sets in (read_gmt(path), read_gmt(path)):
        assert members(sets) == {"A set": {"NA", "B"}, "GO:7": {"007"}}
        assert sets.terms["term"].tolist() == ["A set", "its title"]
        assert set(sets.terms["collection"]) == {"my.sets"}


@pytest.mark.parametrize(
    ("name", "content"), [("a.gmt", b""), ("a.gmt", b"A,B,C\n"), ("a.gmt.gz", b"\x1f\x8b")]
)
def test_what_is_not_a_gmt_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=rf"{name}.*GMT"):
        read_gmt(tmp_path / name)


@pytest.mark.parametrize("columns", [15, 17])
def test_gaf_drops_not_and_passes_genes_up_is_a_and_part_of(tmp_path, columns):
    rows = [
        ("NA", "involved_in", "GO:3", "P"),
        ("B", "", "GO:22", "P"),
        ("C", "NOT|involved_in", "GO:2", "P"),
        ("D", "involved_in", "GO:4", "P"),
        ("E", "enables", "GO:5", "F"),
        ("F", "enables", "GO:6", "F"),
    ]
    rest = '\t5" end' * (columns - 9)
    lines = [f"DB\tid\t{gene}\t{how}\t{term}\tref\tIEA\t\t{part}{rest}\n" for gene, how, term, part in rows]
    (tmp_path / "a.gaf").write_text("!gaf-version: 2.2\n!date-generated: 2030-02-03T10:00\n" + "".join(lines))
    (tmp_path / "go.obo").write_text(ONTOLOGY)

    sets = read_gaf(tmp_path / "a.gaf", tmp_path / "go.obo")

    both = {"NA", "B"}
    assert members(sets) == {"GO:1": both, "GO:2": both, "GO:3": {"NA"}, "GO:4": {"D"}, "GO:6": {"F"}}
    assert sets.terms["collection"].tolist() == ["GO BP"] * 4 + ["GO MF"]
    assert sets.terms["term"].tolist() == ["root", "child", "part", "regulator", "GO:6"]
    assert "2030-02-03" in sets.source and "2030-01-02" in sets.source

    (tmp_path / "go.obo").write_text(ONTOLOGY.replace("relationship: regulates", "is_a:"))
    assert "D" in members(read_gaf(tmp_path / "a.gaf", tmp_path / "go.obo"))["GO:1"]


@pytest.mark.parametrize("n_genes", [3, 256, 70_000])
def test_sets_survive_storage(n_genes):
    rng = np.random.default_rng(0)
    terms = pd.DataFrame({"collection": "é", "id": list("abcde"), "term": ""})
    names = pd.Series(rng.permutation(2 * n_genes) % n_genes).astype(str)
    sets = GeneSets.from_pairs(terms, rng.integers(5, size=len(names)), names, "here")
    assert members(GeneSets.from_arrays(sets.to_arrays())) == members(sets)


def test_bundled_go_is_small_whole_and_dated():
    sets = bundled_go()
    assert BUNDLED_GO.stat().st_size < 2_000_000
    assert sets.terms["collection"].value_counts().to_dict() == {"GO BP": 15975, "GO MF": 4964, "GO CC": 2024}
    sizes = pd.Series(sets.members.sum(1), sets.terms["term"])
    assert sizes[["apoptotic process", "mitochondrion", "kinase activity"]].tolist() == [1941, 1660, 728]
    assert "2022-07-01" in sets.source


@pytest.mark.slow
def test_real_files(real_data):
    folder = real_data / "annotation"
    hallmark = members(read_gmt(real_data / "formats" / "h.all.v7.0.symbols.gmt"))
    assert (len(hallmark), len(hallmark["HALLMARK_HYPOXIA"])) == (50, 200)
    for name, n_genes in (("goa_human_head_gaf22.gaf", 3), ("goa_human_head_gaf21.gaf", 2)):
        for ontology in ("goslim_generic.obo", "go_head.obo"):
            assert len(read_gaf(folder / name, folder / ontology).genes) == n_genes
    exports = [members(read_gmt(folder / f"go_{part}_human.gmt.gz")) for part in ("bp", "cc", "mf")]
    assert members(bundled_go()) == exports[0] | exports[1] | exports[2]
