"""Tables for a page, with the usual heading and number format of each column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from genesift.report.text import MISSING, interval, known, number

# Column: its heading and its number format.
_COLUMNS = {
    "accuracy": ("Accuracy", ".1%"),
    "ap": ("AP", ".3f"),
    "auc": ("AUC", ".3f"),
    "class": ("Class", ""),
    "collection": ("Collection", ""),
    "count": ("Panel genes", ",.0f"),
    "clinical_mcc": ("Clinical MCC", ".3f"),
    "degree": ("Degree", ",.0f"),
    "difference": ("Against the best", "+.3f"),
    "effect_size": ("Effect size", ".2f"),
    "f1": ("F1", ".3f"),
    "fold_enrichment": ("Fold enrichment", ".1f"),
    "frequency": ("Chosen in folds", ".0%"),
    "gain": ("Gain", "+.3f"),
    "gene": ("Gene", ""),
    "log2_fold_change": ("log\N{SUBSCRIPT TWO} fold change", "+.2f"),
    "mcc": ("MCC", ".3f"),
    "method": ("Method", ""),
    "n": ("Samples", ",.0f"),
    "n_genes": ("Genes", ",.0f"),
    "optimistic_accuracy": ("Optimistic accuracy", ".1%"),
    "optimistic_classifier": ("Best kernel", ""),
    "optimistic_mcc": ("Optimistic MCC", ".3f"),
    "p_value": ("p", ".2g"),
    "precision": ("Precision", ".3f"),
    "q_value": ("q", ".2g"),
    "random_mcc": ("Random genes", ".3f"),
    "rank": ("Rank", ",.0f"),
    "recall": ("Recall", ".3f"),
    "runtime_s": ("Runtime (s)", ",.1f"),
    "score": ("Score", ".3g"),
    "stability": ("Stability", ".2f"),
    "term": ("Term", ""),
}


@dataclass(frozen=True)
class Cell:
    """`value` sorts a number, and `note` is its interval."""

    text: str
    value: float | None = None
    note: str = ""
    link: str = ""


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    numeric: bool
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: list[Column]
    wide: bool


def tabulate(
    frame: pd.DataFrame | None,
    title: str,
    caption: str = "",
    *,
    columns: Iterable[str] | None = None,
    headings: Mapping[str, str] | None = None,
    formats: Mapping[str, str] | None = None,
    links: Mapping[str, str] | None = None,
    wide: bool = True,
) -> Table | None:
    """A sortable table, or None where there is nothing to show.

    Columns that are absent or empty are left out. `<column>_low` and `<column>_high` are shown as the
    column's interval. `links` leads from a text in the first column to a relative path.
    """
    if frame is None or frame.empty:
        return None
    frame = frame.rename(columns=str)
    ends = {f"{key}_{end}" for key in frame for end in ("low", "high")}
    keys = [key for key in columns or frame if key in frame and key not in ends and _has_values(frame[key])]
    rows = frame.to_dict("records")
    shown: list[Column] = []
    for key in keys:
        heading, form = _COLUMNS.get(key, (key, ""))
        form = (formats or {}).get(key, form) or _exact_form(frame[key])
        cells = [_cell(row, key, form, {} if shown else links or {}) for row in rows]
        numeric = any(cell.value is not None for cell in cells)
        shown.append(Column(key, (headings or {}).get(key, heading), numeric, cells))
    return Table(title, caption, shown, wide) if shown else None


def _has_values(column: pd.Series) -> bool:
    return bool((column.dropna() != "").any())


def _exact_form(column: pd.Series) -> str:
    """The fewest decimals that show every number exactly, or else five digits of each."""
    values = [value for value in column.dropna() if isinstance(value, Real)]
    exact = (places for places in range(5) if all(round(float(value), places) == value for value in values))
    return next((f",.{places}f" for places in exact), ",.5g")


def _cell(row: Mapping[str, Any], key: str, form: str, links: Mapping[str, str]) -> Cell:
    value = row[key]
    if not known(value):
        return Cell(MISSING)
    if isinstance(value, bool | np.bool_):
        return Cell("yes" if value else "no")
    if not isinstance(value, Real):
        return Cell(str(value), link=quote(links.get(str(value), "")))
    return Cell(number(value, form), float(value), interval(row, key, form))
