"""Methods side by side, scored on the same folds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from genesift.evaluation.design import Design
from genesift.evaluation.intervals import Calls
from genesift.evaluation.protocols import Fold
from genesift.evaluation.result import Result
from genesift.files import write_csv

_FIGURES = (
    *("mcc", "mcc_low", "mcc_high", "difference", "difference_low", "difference_high"),
    *(
        "accuracy",
        "f1",
        "recall",
        "precision",
        "ap",
        "auc",
        "stability",
        "n_genes",
        "random_mcc",
        "runtime_s",
    ),
)
_WHERE_THEY_APPLY = (
    *("p_value", "clinical_mcc", "gain", "batch_mcc"),
    *("optimistic_accuracy", "optimistic_mcc", "optimistic_classifier"),
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The `results` of the methods that finished, best first, and the message of each that failed.

    `table` ranks them, with each one's paired `difference` in MCC from the best. `overlap` counts the
    genes that two panels share, and `runs` has a row per method and seed.
    """

    results: dict[str, Result]
    failures: dict[str, str]
    table: pd.DataFrame

    @cached_property
    def overlap(self) -> pd.DataFrame:
        panels = {name: set(result.genes["gene"]) for name, result in self.results.items()}
        shared = [
            [name, *(len(panel & other) for other in panels.values())] for name, panel in panels.items()
        ]
        return pd.DataFrame(shared, columns=["method", *panels])

    @cached_property
    def runs(self) -> pd.DataFrame:
        tables = {name: result.runs for name, result in self.results.items()}
        return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)

    def save(self, folder: Path) -> None:
        failed = pd.DataFrame({"method": list(self.failures), "error": list(self.failures.values())})
        table = pd.concat([self.table, failed]).astype({"n_genes": "Int64"}) if self.failures else self.table
        write_csv(folder / "comparison.csv", table)
        write_csv(folder / "overlap.csv", self.overlap)


def compare_results(
    design: Design, folds: list[Fold], results: dict[str, Result], failures: dict[str, str]
) -> Comparison:
    """Rank by MCC, and the smaller panel first among equals."""
    order = sorted(
        results, key=lambda name: (-results[name].metrics["mcc"], results[name].metrics["n_genes"])
    )
    calls = {name: _calls(design, folds, results[name]) for name in order}
    table = pd.DataFrame(
        [
            results[name].metrics | {"method": name} | calls[name].gain_over(calls[order[0]], "difference")
            for name in order
        ]
    )
    columns = ["method", *_FIGURES, *(name for name in _WHERE_THEY_APPLY if name in table)]
    return Comparison({name: results[name] for name in order}, failures, table[columns])


def _calls(design: Design, folds: list[Fold], result: Result) -> Calls:
    """A result's calls, from its predictions, which within a fold are in the cohort's order."""
    codes = pd.Index(design.classes).get_indexer(result.predictions["predicted"])
    rows = result.predictions.groupby(["repeat", "fold"]).indices
    return design.calls(folds, [codes[rows[fold.repeat, fold.number]] for fold in folds])
