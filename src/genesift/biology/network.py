"""A panel's protein network and its BottleNeck genes (Chin et al., 2014)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from genesift.biology.interactions import Interactions
from genesift.errors import UserError, listing


def panel_network(
    interactions: Interactions, genes: Sequence[str], partners: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The nodes, best BottleNeck first, and the edges among the panel and its closest partners.

    Ties go to the higher degree and then to the alphabet, so no order in the input matters.
    """
    panel = np.flatnonzero(interactions.genes.isin(genes))
    if not len(panel):
        raise UserError(f"None of the panel's genes ({listing(genes, 2)}) is in {interactions.source}.")
    members = np.union1d(panel, _closest(interactions.scores, panel, partners))
    graph = interactions.scores[members][:, members].sorted_indices()
    if not graph.nnz:
        raise UserError("The panel's genes have no interaction; raise biology.partners or lower confidence.")
    names = interactions.genes[members]
    nodes = pd.DataFrame(
        {
            "gene": names,
            "in_panel": np.isin(members, panel),
            "degree": np.diff(graph.indptr),
            "score": bottleneck_scores(graph),
        }
    )
    upper = sparse.triu(graph, format="coo")
    edges = pd.DataFrame({"source": names[upper.row], "target": names[upper.col], "score": upper.data})
    ranked = nodes.sort_values(["score", "degree", "gene"], ascending=[False, False, True], ignore_index=True)
    return ranked, edges


def top_bottlenecks(nodes: pd.DataFrame, most: int) -> pd.DataFrame:
    top = nodes.loc[nodes["score"] > 0, ["gene", "score", "degree", "in_panel"]].head(most)
    top.insert(0, "rank", np.arange(1, len(top) + 1))
    return top


def bottleneck_scores(graph: sparse.csr_array) -> np.ndarray:
    """For each node, the number of shortest-path trees in which over a quarter of the paths go through it.

    A path goes through a node when it goes on from there, so every root with an edge scores for itself.
    """
    scores = np.zeros(graph.shape[0], np.int64)
    for root in range(len(scores)):
        order, parents = breadth_first_order(graph, root)
        beyond, parent_of = [0] * len(scores), parents.tolist()
        for node in order[:0:-1].tolist():
            beyond[parent_of[node]] += beyond[node] + 1
        scores += np.array(beyond) > len(order) / 4
    return scores


def _closest(scores: sparse.csr_array, panel: np.ndarray, most: int) -> np.ndarray:
    """The genes outside the panel with the highest summed score to it."""
    closeness = scores[panel].sum(0).round(9)
    closeness[panel] = 0
    best = np.argsort(-closeness, kind="stable")[:most]
    return best[closeness[best] > 0]
