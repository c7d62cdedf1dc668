"""The one report of a paper's experiment."""

from dataclasses import dataclass, field

import pandas as pd

from genesift.biology.result import Biology
from genesift.evaluation.comparison import Comparison


@dataclass(frozen=True, eq=False)
class Part:
    """A comparison or a parameter study on one cohort. `link` is the relative path of its own report."""

    title: str
    cohort: str
    link: str
    comparison: Comparison | None = None
    biology: dict[str, Biology] = field(default_factory=dict)
    trials: pd.DataFrame | None = None
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    """Parts that share a title are shown together, and `published` has the paper's tables by title."""

    title: str
    introduction: str
    parts: list[Part]
    published: list[tuple[str, pd.DataFrame]] = field(default_factory=list)
