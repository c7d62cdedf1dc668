"""Everything about a study but the method: the cohort, the protocol and the steps around selection."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from genesift.data.cohort import Cohort
from genesift.data.preprocess import Preprocess
from genesift.errors import Range, UserError, check_choice, listing
from genesift.evaluation.covariates import check_covariates
from genesift.evaluation.gene_rules import GeneRules
from genesift.evaluation.intervals import Calls
from genesift.evaluation.protocols import Fold, Protocol
from genesift.scoring.classifiers import CLASSIFIERS


@dataclass(frozen=True, eq=False)
class Design:
    """What all folds and methods of a study share, and so what a worker is sent once."""

    cohort: Cohort
    preprocess: Preprocess
    protocol: Protocol = field(default_factory=Protocol)
    classifier: str = "svm_rbf"
    genes: GeneRules = field(default_factory=GeneRules)
    seed: int = 0

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def check(self) -> None:
        """Refuse, before any work, what cannot be studied."""
        check_choice("classifier", self.classifier, CLASSIFIERS)
        Range(0, 2**32 - 1).check("seed", self.seed)
        self.preprocess.check_parameters()
        if self.cohort.y is None or self.cohort.y.isna().any():
            raise UserError("Every sample needs a class. Name the class column with `label`.")
        if len(self.classes) < 2:
            raise UserError(f"Choosing genes needs two classes or more; got only {listing(self.classes)}.")
        if self.protocol.goal and len(self.classes) > 2:
            raise UserError(
                f"A threshold needs two classes, and there are {len(self.classes)}. "
                "Keep two with dataset.classes."
            )
        if self.cohort.covariates is not None:
            check_covariates(self.cohort.covariates)
        self.genes.resolve(self.cohort.X.columns)
        self.folds(1)

    def folds(self, repeats: int) -> list[Fold]:
        """The protocol's folds, with `repeats` as the default for cross-validation."""
        folds = self.protocol.split(
            self.y, self.groups, self.batch, self.protocol.repeats or repeats, self.seed
        )
        for fold in folds:
            left = np.unique(self.y[fold.train])
            if len(left) < 2 or not len(fold.test):
                cause = "batch" if self.protocol.name == "leave_batch_out" else "patient"
                raise UserError(
                    f"Under protocol={self.protocol.name} a split leaves fewer than two classes to learn "
                    f"from, or no sample to score. Each class must come from more than one {cause}."
                )
        return folds

    def calls(self, folds: list[Fold], predicted: list[np.ndarray]) -> Calls:
        return Calls(self.y, self.groups, len(self.classes), folds, predicted)

    @property
    def everyone(self) -> Fold:
        return Fold(np.arange(len(self.y)), np.empty(0, np.intp))

    @cached_property
    def memo(self) -> dict[str, Any]:
        return {}

    @cached_property
    def values(self) -> np.ndarray:
        return self.cohort.X.to_numpy(np.float32)

    @cached_property
    def classes(self) -> list[str]:
        return list(self.cohort.counts)

    @cached_property
    def y(self) -> np.ndarray:
        assert self.cohort.y is not None
        return pd.Index(self.classes).get_indexer(self.cohort.y.astype(str))

    @cached_property
    def positive(self) -> int | None:
        """The positive class's code, where there are two: the cohort's choice, else the rarer class."""
        if len(self.classes) != 2:
            return None
        if self.cohort.positive is None:
            return int(np.bincount(self.y)[1] <= np.bincount(self.y)[0])
        check_choice("dataset.positive", str(self.cohort.positive), self.classes)
        return self.classes.index(str(self.cohort.positive))

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Group codes; None where no two samples share one."""
        if self.cohort.groups is None:
            return None
        codes = pd.factorize(self.cohort.groups)[0]
        codes = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
        return codes if len(np.unique(codes)) < len(codes) else None

    @cached_property
    def batch(self) -> np.ndarray | None:
        batch = self.cohort.batch
        return None if batch is None else batch.astype(str).fillna("unknown").to_numpy(object)

    @cached_property
    def rules(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the included genes, and a mask of the others that may be chosen."""
        return self.genes.resolve(self.cohort.X.columns)

    @cached_property
    def random_orders(self) -> np.ndarray:
        """For each random panel, every gene in the order in which it is drawn."""
        orders = np.tile(np.arange(self.values.shape[1], dtype=np.int32), (self.protocol.random_panels, 1))
        return np.random.default_rng([self.seed, 1]).permuted(orders, axis=1, out=orders)
