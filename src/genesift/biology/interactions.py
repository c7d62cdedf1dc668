"""Protein interactions, from STRING's files or a list of gene pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv
from scipy import sparse

from genesift.biology.settings import Settings
from genesift.biology.storage import fingerprint, open_text, pack, reading, unpack
from genesift.data.download import Arrays, parsed_once
from genesift.errors import UserError

MAX_EDGES = 50_000_000

_PROTEIN_ID = r"\d+\.[A-Za-z]\S*"
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Interactions:
    """`scores` is symmetric, from 0 to 1, with a row per gene; `genes` is sorted."""

    genes: pd.Index
    scores: sparse.csr_array
    source: str


def load_interactions(settings: Settings) -> Interactions:
    """The network that `biology.network` names, or else STRING from the cache."""
    links = settings.path("network") or settings.remote(settings.network_url)
    if links is None:
        raise UserError("STRING is not downloaded: use biology=all once, or set biology.network to a file.")
    with reading(links, "a list of interactions"):
        layout = _layout(links)
    names = None
    if settings.network_names or layout.has_protein_ids:
        names = settings.names_file or settings.remote(settings.network_names_url)
        if names is None:
            raise UserError(
                f"{links.name} holds protein ids: set biology.network_names to STRING's protein.info file."
            )
    version = f"network 1 {settings.confidence} {fingerprint(names)}"
    arrays = parsed_once(links, version, lambda path: _parse(path, layout, names, settings.confidence))
    genes = pd.Index(unpack(arrays["genes"]), dtype="str")
    scores = sparse.csr_array((arrays["scores"], arrays["partners"], arrays["starts"]), (len(genes),) * 2)
    credit = " (STRING Consortium, CC BY 4.0)" if layout.has_protein_ids else ""
    return Interactions(genes, scores, links.name + credit)


@dataclass(frozen=True)
class _Layout:
    """The first two columns are the ends of an edge, and the last of any others is its score."""

    separator: str
    n_columns: int
    has_header: bool
    has_protein_ids: bool


def _layout(path: Path) -> _Layout:
    with pa.input_stream(path) as stream:
        first, *others = stream.read(2**14).decode("utf-8-sig", "replace").splitlines() or [""]
    separator = next((mark for mark in "\t, " if mark in first), None)
    if separator is None:
        raise ValueError("each line needs two genes, and may end in a score")
    cells = [cell.strip('" ') for cell in first.split(separator)]
    # The header of two columns passes for an edge between two genes that no panel holds.
    has_header = len(cells) > 2 and not _NUMBER.fullmatch(cells[-1])
    gene = next(iter(others), first).split(separator)[0].strip('"')
    return _Layout(separator, len(cells), has_header, bool(re.fullmatch(_PROTEIN_ID, gene)))


def _parse(path: Path, layout: _Layout, names: Path | None, confidence: float) -> Arrays:
    with reading(path, "a list of interactions"):
        ends, scores = _strong_edges(path, layout, confidence)
    labels = ends.dictionary.to_pandas().str.strip()
    if names:
        labels = labels.map(_protein_names(names))
        if labels.isna().all():
            raise UserError(f"{names.name} names none of the proteins in {path.name}.")
    gene_of, genes = pd.factorize(labels, sort=True)
    first, second = gene_of[ends.indices.to_numpy()].reshape(2, -1)
    matrix = _symmetric(first, second, scores, len(genes))
    return {"genes": pack(genes), "scores": matrix.data, "partners": matrix.indices, "starts": matrix.indptr}


def _strong_edges(path: Path, layout: _Layout, confidence: float) -> tuple[pa.DictionaryArray, np.ndarray]:
    """All first ends followed by all second ends, and the scores. Scores above 1 are in thousandths."""
    scale, kept, total = 1, [], 0
    for batch in _batches(path, layout):
        if (compute.max(batch["score"]).as_py() or 0) > 1:
            scale = 1000
        kept.append(batch.filter(compute.field("score") >= round(confidence * scale, 9)))
        if (total := total + len(batch)) > MAX_EDGES:
            raise UserError(f"{path.name} has more than the limit of {MAX_EDGES:,} edges.")
    if kept:
        table = pa.Table.from_batches(kept).filter(compute.field("score") >= round(confidence * scale, 9))
    if not kept or not len(table):
        raise UserError(f"{path.name} has no edge with a score of biology.confidence={confidence} or more.")
    ends = pa.chunked_array(table["f0"].chunks + table["f1"].chunks).dictionary_encode().combine_chunks()
    return ends, table["score"].to_numpy() / scale


def _batches(path: Path, layout: _Layout) -> Iterator[pa.RecordBatch]:
    columns = [f"f{position}" for position in range(layout.n_columns)]
    types = {"f0": pa.string(), "f1": pa.string()}
    if layout.n_columns > 2:
        columns[-1], types["score"] = "score", pa.float64()
    for batch in csv.open_csv(
        path,
        csv.ReadOptions(column_names=columns, skip_rows=int(layout.has_header)),
        csv.ParseOptions(delimiter=layout.separator),
        csv.ConvertOptions(column_types=types, include_columns=list(types)),
    ):
        yield batch if "score" in types else batch.append_column("score", pa.repeat(1.0, len(batch)))


def _protein_names(path: Path) -> dict[str, str]:
    with reading(path, "STRING's protein.info"), open_text(path) as lines:
        rows = (line.rstrip("\n").split("\t", 2) for line in lines)
        return {row[0]: row[1] for row in rows if len(row) > 1}


def _symmetric(first: np.ndarray, second: np.ndarray, scores: np.ndarray, size: int) -> sparse.csr_array:
    """The best score of each pair of different, named genes, in both directions."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    usable = (low >= 0) & (low != high)
    best = pd.Series(scores[usable]).groupby(low[usable] * size + high[usable]).max()
    ends = np.array(np.divmod(best.index.to_numpy(), size), np.int32)
    upper = sparse.csr_array((best.to_numpy(), tuple(ends)), (size, size))
    return upper + upper.T
