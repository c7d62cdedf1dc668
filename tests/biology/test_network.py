import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from genesift.biology.interactions import load_interactions
from genesift.biology.network import bottleneck_scores, panel_network, top_bottlenecks
from genesift.biology.settings import Settings
from genesift.errors import UserError


def graph(edges, size):
    matrix = np.zeros((size, size))
    for a, b in edges:
        matrix[a, b] = matrix[b, a] = 1
    return sparse.csr_array(matrix)


def edges_of(interactions):
    upper = sparse.triu(interactions.scores, format="coo")
    ends = zip(interactions.genes[upper.row], interactions.genes[upper.col], strict=True)
    return dict(zip(ends, upper.data, strict=True))


def listed(tmp_path, text, **settings):
    (tmp_path / "edges.txt").write_text(text, encoding="utf-8")
    return load_interactions(Settings(network=tmp_path / "edges.txt", **settings))


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(0, 1), (0, 2), (0, 3), (0, 4)], [5, 1, 1, 1, 1]),
        ([(0, 1), (1, 2), (2, 3), (3, 4)], [1, 2, 5, 2, 1]),
        ([(0, 1), (1, 2), (2, 3)], [1, 2, 2, 1]),
        ([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6)], [1, 1, 7, 7, 7, 1, 1]),
        ([(0, 1), (1, 2), (3, 4)], [1, 3, 1, 1, 1, 0]),
    ],
    ids=["star", "path", "exactly a quarter", "barbell", "apart"],
)
def test_bottleneck_on_known_graphs(edges, expected):
    assert bottleneck_scores(graph(edges, len(expected))).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
def test_bottleneck_on_trees_follows_from_distances(seed):
    rng = np.random.default_rng(seed)
    tree = graph([(node, rng.integers(node)) for node in range(1, 24)], 24)
    d = shortest_path(tree)
    through = (d[:, :, None] + d[None] == d[:, None]) & (d[None] > 0)  # root, node, end
    assert bottleneck_scores(tree).tolist() == (through.sum(2) > 24 / 4).sum(0).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "A B 400\nB A 400\nB NA 900\nA NA 399\nA A 999\n",
        "\ufefffrom,to,weight\r\nA,B,0.4\r\nNA,B,0.5\r\nNA,B,0.9\r\nA,NA,0.1\r\n",
        "#node1\tnode2\tnode1_string_id\tcombined_score\nA\tB\t9606.P1\t0.4\nB\tNA\t9606.P2\t0.9\n",
    ],
)
def test_lists_of_gene_pairs(tmp_path, text):
    assert edges_of(listed(tmp_path, text)) == {("A", "B"): 0.4, ("B", "NA"): 0.9}


def test_pairs_without_scores_are_certain(tmp_path):
    assert edges_of(listed(tmp_path, "007\t1\n1\t2\n")) == {("007", "1"): 1, ("1", "2"): 1}


def test_string_ids_get_the_names_from_the_file_beside(tmp_path):
    links = tmp_path / "9606.protein.links.v12.0.txt.gz"
    rows = "9606.P1 9606.P2 500\n9606.P3 9606.P1 700\n9606.P1 9606.P4 900\n9606.P1 9606.P5 300\n"
    links.write_bytes(gzip.compress(f"protein1 protein2 combined_score\n{rows}".encode()))
    with pytest.raises(UserError, match=r"biology\.network_names"):
        load_interactions(Settings(network=links))

    names = tmp_path / "9606.protein.info.v12.0.txt"
    names.write_text("#id\tname\n9606.P1\tA\t1\tx\n9606.P2\tB\t1\tx\n9606.P3\tB\t1\tx\n9606.P5\tC\t1\tx\n")
    (tmp_path / "9606.protein.info.v11.5.txt").write_text("9606.P1\tOLD\n")
    assert Settings(network=links).files == [links, names]
    assert edges_of(load_interactions(Settings(network=links))) == {("A", "B"): 0.7}
    assert len(edges_of(load_interactions(Settings(network=links, confidence=0.2)))) == 2


@pytest.mark.parametrize("text", ["", "A\nB\n", "a b score\nA B high\n", "a b score\n", "A B 1\nA\n"])
def test_what_is_not_a_network_is_named(tmp_path, text):
    with pytest.raises(UserError, match=r"edges\.txt"):
        listed(tmp_path, text)


def test_partners_are_the_closest_to_the_whole_panel(tmp_path):
    interactions = listed(
        tmp_path, "A HUB 0.5\nB HUB 0.5\nA Y 0.9\nA X 0.9\nX HUB 0.6\nZ X 1\nLONE FAR 0.4\n"
    )
    nodes, edges = panel_network(interactions, ["B", "A", "LONE", "UNKNOWN"], partners=2)
    assert set(nodes.loc[nodes["in_panel"], "gene"]) == {"A", "B", "LONE"}
    assert edges.to_numpy().tolist() == [
        ["A", "HUB", 0.5],
        ["A", "X", 0.9],
        ["B", "HUB", 0.5],
        ["HUB", "X", 0.6],
    ]
    assert top_bottlenecks(nodes, 10)["gene"].tolist() == ["HUB", "A", "X", "B"]
    with pytest.raises(UserError, match="no interaction"):
        panel_network(interactions, ["A", "B"], partners=0)


def test_no_order_in_the_input_matters(tmp_path):
    rng = np.random.default_rng(0)
    lines = [f"G{a} G{b} 0.5\n" for a, b in rng.integers(40, size=(90, 2))]
    panel = [f"G{number}" for number in range(15)]
    first = panel_network(listed(tmp_path, "".join(lines)), panel, 10)
    second = panel_network(listed(tmp_path, "".join(rng.permutation(lines))), panel[::-1], 10)
    assert first[0].equals(second[0]) and first[1].equals(second[1])


@pytest.mark.slow
def test_real_string(real_data):
    links = real_data / "annotation" / "9606.protein.links.v11.5.min700.txt.gz"
    edges = edges_of(load_interactions(Settings(network=links)))
    names = pd.read_csv(links.with_name("9606.protein.info.v11.5.txt.gz"), sep="\t", index_col=0).iloc[:, 0]
    rows = pd.read_csv(links, sep=" ")
    pairs = zip(rows["protein1"].map(names), rows["protein2"].map(names), strict=True)
    assert set(edges) == {(a, b) for a, b in pairs if a < b}
    assert sum("TP53" in ends for ends in edges) == 723
    assert edges["MDM2", "TP53"] == 0.999
