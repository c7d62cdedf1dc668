"""The datasets that have a name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from genesift.data.cohort import Cohort
from genesift.data.read import read_cohort

DEMO = Path(__file__).parent / "bundled" / "demo.parquet"


@dataclass(frozen=True)
class Description:
    """A cohort, and the columns that could serve it: column name to value to count."""

    cohort: Cohort
    labels: dict[str, dict[str, int]]
    groups: dict[str, dict[str, int]]
    batches: dict[str, dict[str, int]]


def load_dataset(name: str, *, labelled: bool = True, seed: int = 0, **keys: Any) -> Cohort:
    if name == "demo":
        return replace(read_cohort(**keys | {"path": DEMO}, labelled=labelled), name=name)
    return read_cohort(**keys, labelled=labelled)


def describe_dataset(name: str, *, labelled: bool = False, seed: int = 0, **keys: Any) -> Description:
    cohort = load_dataset(name, labelled=False, seed=seed, **keys)
    return Description(cohort, {"label": cohort.counts}, {}, {})
