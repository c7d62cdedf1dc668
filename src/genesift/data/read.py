"""Reading a cohort from the user's files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from genesift.data.cohort import Cohort
from genesift.errors import UserError


def read_cohort(
    path: str | Path,
    *,
    samples: str | Path | None = None,
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    covariates: Sequence[str] = (),
    positive: str | None = None,
    classes: Sequence[str] | None = None,
    scale: str = "auto",
    labelled: bool = True,
    **_: Any,
) -> Cohort:
    """Read a clean table with one sample a row."""
    from genesift.data.scale import detect_scale

    path = Path(path)
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if path.suffix == ".parquet":
        table = pq.ParquetFile(path).read().to_pandas()
    else:
        table = pd.read_csv(path, sep="\t" if ".tsv" in path.suffixes else ",", index_col=0)
    table.index = table.index.astype(str)
    sheet = table.select_dtypes(exclude="number")
    if samples:
        sheet = sheet.join(pd.read_csv(samples, index_col=0))
    X = table.select_dtypes("number").astype(np.float32)
    y = sheet[label or "label"].astype(str) if labelled or label or "label" in sheet else None
    groups = sheet[group].astype(str) if group else None
    if groups is None and X.index.str.startswith("TCGA-").any():
        groups = X.index.to_series().str.replace(r"^(TCGA-..-....).*", r"\1", regex=True)
    if positive is None and y is not None and y.nunique() == 2:
        positive = "tumor" if "tumor" in set(y) else str(y.value_counts().idxmin())
    cohort = Cohort(
        X,
        y,
        groups,
        sheet[batch].astype(str) if batch else None,
        sheet[list(covariates)] if covariates else None,
        detect_scale(X.to_numpy()) if scale == "auto" else scale,
        positive,
        path.name.split(".")[0],
        str(path),
    )
    return cohort.take(np.flatnonzero(y.isin(classes))) if classes and y is not None else cohort
