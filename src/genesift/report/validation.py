"""The report of a saved panel on a labelled cohort."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.report import wording
from genesift.report.page import Page, Section
from genesift.report.provenance import Provenance
from genesift.report.selection import performance
from genesift.report.text import count, estimate, known


@dataclass(frozen=True, eq=False)
class _Validation:
    metrics: dict[str, Any]
    predictions: pd.DataFrame


def write_validation_report(
    folder: str | Path, table: pd.DataFrame, y: np.ndarray, metrics: dict[str, Any], provenance: Provenance
) -> Path:
    """Write `report.html` and `figures/*.svg` for what `Panel.predict` gave.

    `y` has each row's class code, or -1 where it is not scored. `metrics` has the `external_figures`,
    `dataset`, `n_samples`, `n_genes`, `classes`, `positive` and `notes`.
    """
    classes, scored = list(metrics["classes"]), table[y >= 0]
    predictions = scored[["sample", "predicted"]].assign(label=np.array(classes)[y[y >= 0]], repeat=0, fold=0)
    for name in classes:
        predictions[f"score_{name}"] = scored[f"probability_{name}"]
    if metrics["positive"] is not None:
        predictions["probability"] = predictions[f"score_{metrics['positive']}"]
    correlation = f", and the MCC is {estimate(metrics, 'mcc')}" if known(metrics["mcc"]) else ""
    return Page(
        title=f"A panel of {count(metrics['n_genes'], 'gene')} tested on {metrics['dataset']}",
        context=["validation", count(metrics["n_samples"], "labelled sample")],
        answer=f"The saved panel's accuracy is {estimate(metrics, 'accuracy', '.1%')}{correlation}.",
        doubts=metrics["notes"],
        tiles=wording.tiles(metrics),
        sections=[Section("Accuracy", [wording.MCC, *performance(_Validation(metrics, predictions))])],
        provenance=provenance,
    ).write(folder)
