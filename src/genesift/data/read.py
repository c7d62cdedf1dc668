"""Reading a cohort from the user's files."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.data import labels, traits
from genesift.data.annotation import read_annotations
from genesift.data.cohort import Cohort
from genesift.data.formats import gdc, read_table
from genesift.data.formats.streams import about
from genesift.data.gene_ids import name_genes
from genesift.data.groups import find_groups
from genesift.data.merge import merge
from genesift.data.names import fold
from genesift.data.sample_ids import tcga_sample_type
from genesift.data.scale import SCALES, detect_scale
from genesift.data.sheets import Sheet, join, read_sheet
from genesift.data.table import Columns, Hints, Table
from genesift.errors import UserError, check_choice, listing

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True)
class Options:
    """How to read a cohort: the keys of conf/dataset/_shared.yaml, which `read_cohort` describes."""

    samples: Paths | None = None
    label: str | None = None
    group: str | None = None
    batch: str | None = None
    covariates: Sequence[str] = ()
    positive: str | None = None
    classes: Sequence[str] | None = None
    subsample: Mapping[str, int] | None = None
    scale: str = "auto"
    ignore: Sequence[str] = ()
    genes_in: str = "auto"
    decimal: str = "auto"
    encoding: str = "utf-8"
    layer: str | None = None
    annotation: Paths | None = None
    known_genes: Sequence[str] = ()
    labelled: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("dataset.scale", self.scale, ("auto", *SCALES))
        if not isinstance(self.subsample or {}, Mapping):
            raise UserError(f"dataset.subsample must be like {{tumor:40,normal:40}}; got {self.subsample!r}.")

    def hints(self, sheets: Iterable[Sheet] = ()) -> Hints:
        """A column that a sheet provides is not looked for in the matrix, where it may name a gene."""
        wanted = _names([self.label or "label", self.group, self.batch, *_names(self.covariates)])
        provided = {fold(name) for sheet in sheets for page in sheet.pages for name in page}
        return Hints(
            frozenset(map(fold, wanted)) - provided | set(map(fold, _names(self.ignore))),
            frozenset().union(*(sheet.ids for sheet in sheets)),
            frozenset(self.known_genes),
            self.genes_in,
            self.decimal,
            "utf-8-sig" if fold(str(self.encoding)) in ("utf 8", "utf8") else str(self.encoding),
            self.layer,
        )


@dataclass(frozen=True)
class Source:
    """A matrix, and what a named dataset does to it before its genes are named."""

    path: Path
    name: str
    prepare: Callable[[Table], tuple[Table, list[Path]]] = lambda table: (table, [])
    """Gives the table, and the annotation files that come with it."""


def read_cohort(
    path: Paths,
    *,
    samples: Paths | None = None,
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    covariates: Sequence[str] = (),
    positive: str | None = None,
    classes: Sequence[str] | None = None,
    scale: str = "auto",
    labelled: bool = True,
    **more: Any,
) -> Cohort:
    """Read an expression matrix, and what is known about its samples. docs/data.md has the rules.

    Parameters
    ----------
    path : The matrix, or a folder of GDC files. A list is merged on its common genes, each file a batch.
    samples : A sample sheet or CLS file, or a list of them. Sheets are joined by sample id.
    label, group, batch : The columns of classes, patients and batches.
    covariates : Clinical columns to keep.
    positive : The positive class of two; by default the tumour or case class, else the rarer one.
    classes : Keep only these classes.
    scale : `counts`, `linear`, `log` or `ct`; `auto` tells it from the values.
    labelled : False reads a cohort to predict on: no sample is left out for its label, or for having none.
    **more : `annotation`, `ignore`, `known_genes`, `genes_in`, `decimal`, `encoding`, `layer`, `subsample`
        and its `seed`, as the `dataset.*` keys of these names.

    Examples
    --------
    >>> from genesift.data.datasets import DEMO
    >>> read_cohort(DEMO, classes=["NEG", "BCR/ABL"]).counts
    {'BCR/ABL': 37, 'NEG': 74}
    """
    options = Options(
        samples, label, group, batch, covariates, positive, classes, scale=scale, labelled=labelled, **more
    )
    return read_sources(file_sources(path), options)[0]


def file_sources(path: Paths | None) -> list[Source]:
    paths = as_paths(path)
    if not paths:
        raise UserError("Name the expression matrix: dataset.path=FILE")
    stems = [one.absolute().name.partition(".")[0] or "cohort" for one in paths]
    names = stems if len(set(stems)) == len(stems) else [str(one) for one in paths]
    return [Source(one, name) for one, name in zip(paths, names, strict=True)]


def as_paths(paths: Paths | None) -> list[Path]:
    several = [paths] if isinstance(paths, str | PathLike) else paths or []
    return [Path(path).expanduser() for path in several]


def read_sources(sources: list[Source], options: Options) -> tuple[Cohort, Columns]:
    """The cohort, and every column about its samples."""
    if len({source.name for source in sources}) < len(sources):
        raise UserError(f"The same matrix is given twice: {listing(source.name for source in sources)}.")
    matrices = [source.path for source in sources]
    sheets = [read_sheet(path, options.hints(), path in matrices) for path in as_paths(options.samples)]
    tables = {source.name: _read_source(source, sheets, options) for source in sources}
    if len(sheets) == len(tables) > 1 and any(sheet.classes for sheet in sheets):
        tables = {
            name: join(table, sheet) for (name, table), sheet in zip(tables.items(), sheets, strict=True)
        }
        sheets = []
    table = merge(tables) if len(tables) > 1 else tables.popitem()[1]
    tables.clear()
    if twice := [name for name, times in Counter(table.samples).items() if times > 1]:
        raise UserError(
            f"{listing(matrices)}: the same sample id is there twice: {listing(twice)}. Rename or remove one."
        )
    for sheet in sheets:
        if not (matrices[0].is_dir() and any(map(gdc.is_sheet, sheet.pages))):
            table = join(table, sheet)
    if any(types := [tcga_sample_type(sample) for sample in table.samples]) and not traits.find(
        table.traits, "sample_type"
    ):
        table = replace(table, traits=table.traits | {"sample_type": types})
    name = "+".join(source.name for source in sources)
    return replace(_cohort(table, options), name=name, source=", ".join(map(str, matrices))), table.traits


def _read_source(source: Source, sheets: list[Sheet], options: Options) -> Table:
    hints = options.hints(sheets)
    table, supplied = source.prepare(
        read_table(source.path, hints, (page for sheet in sheets for page in sheet.pages))
    )
    keep_ids = options.annotation == "none"
    annotation = (
        None if keep_ids else read_annotations(as_paths(options.annotation) or supplied, options.hints())
    )
    with about(source.path):
        _refuse_infinity(table)
        table = name_genes(table, annotation)
        return replace(table, scale=_scale(table, options))


def _refuse_infinity(table: Table) -> None:
    if (infinite := np.isinf(table.values)).any():
        gene, sample = np.unravel_index(infinite.argmax(), infinite.shape)
        raise UserError(
            f"Gene {table.genes[gene]!r} is infinite in sample {table.samples[sample]!r} "
            f"({infinite.sum():,} such values in all). If that is the log of zero, take log2(x + 1) instead."
        )


def _scale(table: Table, options: Options) -> str:
    if table.scale == "ct" and options.scale not in ("auto", "ct"):
        raise UserError(f"It has undetermined wells, as Ct tables do, but dataset.scale is {options.scale}.")
    if options.scale != "auto" or table.scale != "auto":
        return table.scale if options.scale == "auto" else options.scale
    try:
        return detect_scale(table.values.T)
    except UserError:
        if options.labelled:
            raise
        return "auto"


def _cohort(table: Table, options: Options) -> Cohort:
    y, label_notes = labels.read_labels(table, options.label, options.labelled or bool(options.classes))
    groups, group_notes = find_groups(table, options.group)
    sieve = _sift_samples(table, y, groups, options)
    rows = np.flatnonzero(sieve.kept)
    table = table.keep_samples(rows).noting(*label_notes, *sieve.notes, *group_notes)
    index = pd.Index(table.samples, dtype="str", name="sample")

    def series(cells: Sequence[str] | np.ndarray, name: str) -> pd.Series:
        return pd.Series([cell or None for cell in cells], index, "str", name)

    groups = [groups[row] for row in rows]
    batches = _batches(table, options.batch)
    clinical = _covariates(table, options)
    is_settled = options.labelled or len(sieve.counts) == 2
    return Cohort(
        X=pd.DataFrame(
            np.require(table.values, requirements=["C", "W"]).T,
            index,
            pd.Index(table.genes, dtype="str"),
            copy=False,
        ),
        y=None if y is None else series(sieve.labels[rows], "label"),
        groups=series(groups, "group")
        if options.group not in (None, "none") or len(set(groups)) < len(groups)
        else None,
        batch=series(batches, "batch") if batches else None,
        covariates=pd.DataFrame(clinical).set_axis(index) if clinical else None,
        scale=table.scale,
        positive=labels.positive_class(sieve.counts, options.positive) if is_settled else None,
        notes=table.notes,
    )


def _sift_samples(table: Table, y: list[str] | None, groups: list[str], options: Options) -> labels.Sieve:
    sieve = labels.Sieve(table.samples, y or [""] * len(table.samples))
    if y is None:
        return sieve
    if options.labelled:
        if not options.classes:
            labels.check_are_classes(table, y, options.label)
        sieve.drop_unlabelled()
    if options.classes:
        sieve.keep_classes(_names(options.classes))
    sieve.subsample(options.subsample or {}, options.seed)
    if options.labelled:
        sieve.drop_small_classes(groups)
    return sieve


def _batches(table: Table, batch: str | None) -> list[str] | None:
    if batch is None:
        return table.studies
    cells = [
        cell or "unknown" for cell in traits.categories(traits.column(table.traits, str(batch), "batch"))
    ]
    return (
        [f"{study}: {cell}" for study, cell in zip(table.studies, cells, strict=True)]
        if table.studies
        else cells
    )


def _covariates(table: Table, options: Options) -> dict[str, pd.Series]:
    names = _names(options.covariates)
    if fold(options.label or "label") in map(fold, names):
        raise UserError("The label cannot also be a covariate. Take it out of dataset.covariates.")
    columns = {name: traits.column(table.traits, name, "covariates") for name in names}
    if options.labelled and (empty := [name for name, cells in columns.items() if not traits.count(cells)]):
        raise UserError(f"No sample has a value for {listing(empty)}. Take that out of dataset.covariates.")
    return {name: traits.covariate(cells, name, options.decimal) for name, cells in columns.items()}


def _names(names: Iterable[object] | None) -> list[str]:
    """One name or several, as text."""
    several = [names] if isinstance(names, str | int) else names or ()
    return [str(name) for name in several if name is not None]
