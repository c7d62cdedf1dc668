"""Run a method under a protocol: every fold, the delivered panel and any permutations."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from genesift.compute import Compute, Local, serial_blas
from genesift.data.cohort import Cohort
from genesift.data.preprocess import Preprocess
from genesift.data.scale import detect_scale
from genesift.errors import UserError
from genesift.evaluation.design import Design
from genesift.evaluation.folds import FoldFit, FoldTask, fit_fold
from genesift.evaluation.gene_rules import GeneRules
from genesift.evaluation.parts import with_parameters
from genesift.evaluation.permutation import permuted_mcc
from genesift.evaluation.protocols import Fold, Protocol
from genesift.evaluation.result import Result
from genesift.evaluation.summary import Run, summarise
from genesift.selectors.base import GeneSelector
from genesift.selectors.foreign import as_gene_selector
from genesift.selectors.pool import Forests, PoolSelector


def evaluate(
    selector: Any,
    cohort: Cohort,
    *,
    protocol: Protocol | str = "cv",
    classifier: str = "svm_rbf",
    preprocess: Preprocess | None = None,
    genes: GeneRules | None = None,
    seed: int = 0,
    compute: Compute | None = None,
) -> Result:
    """Estimate how well a method's panel does on new samples, then choose that panel on all samples.

    Parameters
    ----------
    selector : One of `genesift.selectors`, or any scikit-learn selector. It is not changed.
    cohort : From `read_cohort`.
    protocol : A protocol's name, or a `Protocol` with its settings.
    classifier : `svm_rbf`, `svm_linear`, `svm_quadratic`, `svm_cubic` or `logistic`.
    preprocess : The steps that each fold learns before selection.
    genes : Genes that must, must not, or alone may be chosen.
    seed : Decides the folds, the random panels and the permutations.
    compute : Where the folds run; by default on the selector's `n_jobs` threads.

    Examples
    --------
    >>> from genesift.data.datasets import load_dataset
    >>> from genesift.selectors import Sift
    >>> result = evaluate(Sift(n_genes=10), load_dataset("demo"))
    >>> len(result.genes), result.metrics["mcc"] > result.metrics["random_mcc"]
    (10, True)
    """
    protocol = Protocol(protocol) if isinstance(protocol, str) else protocol
    design = make_design(cohort, preprocess or Preprocess(), protocol, classifier, genes or GeneRules(), seed)
    study = Study(design, compute or Local(getattr(selector, "n_jobs", None)))
    return study.run(as_gene_selector(selector), method_name(selector))


def make_design(
    cohort: Cohort, preprocess: Preprocess, protocol: Protocol, classifier: str, genes: GeneRules, seed: int
) -> Design:
    """A checked design, with the unit of the values settled once so that all folds agree on it."""
    if preprocess.scale == "auto":
        scale = detect_scale(cohort.X.to_numpy(np.float32)) if cohort.scale == "auto" else cohort.scale
        preprocess = clone(preprocess).set_params(scale=scale)
    design = Design(
        replace(cohort.by_rows(), scale=preprocess.scale), preprocess, protocol, classifier, genes, seed
    )
    design.check()
    return design


def method_name(selector: Any) -> str:
    """Our methods are named as their modules, others as their classes."""
    package, _, module = type(selector).__module__.rpartition(".")
    return module if package == "genesift.selectors" else type(selector).__name__


@dataclass
class Study:
    """Methods run on one design. Those that start from the same forests grow them once."""

    design: Design
    compute: Compute
    _forests: dict[Hashable, Forests] = field(default_factory=dict)
    _wall_per_forest: dict[Hashable, float] = field(default_factory=dict)

    def count_fits(self, selector: GeneSelector, repeats: int | None = None) -> int:
        """How many times `run` fits the selector, and so how far it advances a progress bar."""
        folds = self.design.folds(repeats or selector.repeats)
        first_repeat = sum(fold.repeat == 0 for fold in folds)
        return len(self._tasks(selector, folds)) + self.design.protocol.permutations * first_repeat

    def run(
        self,
        selector: GeneSelector,
        name: str,
        repeats: int | None = None,
        advance: Callable[[float], None] = lambda fits: None,
    ) -> Result:
        """The method's result. `repeats` stands in for its own default, so that methods share folds."""
        start, design = time.perf_counter(), self.design
        self._check(selector)
        folds = design.folds(repeats or selector.repeats)
        tasks = self._tasks(selector, folds)
        fits = self._map(fit_fold, [task for _, task in tasks], lambda: advance(1))
        borrowed = self._keep_forests([task for _, task in tasks], fits, time.perf_counter() - start)
        runs = [Run(seed) for seed in self._seeds(selector)]
        for (number, _), fit in zip(tasks, fits, strict=True):
            runs[number].fits.append(fit)
        shuffles = [(selector, number) for number in range(design.protocol.permutations)]
        first_repeat = sum(fold.repeat == 0 for fold in folds)
        permuted = self._map(permuted_mcc, shuffles, lambda: advance(first_repeat))
        with serial_blas():
            result = summarise(design, name, folds, runs, np.array(permuted))
        result.metrics["runtime_s"] = time.perf_counter() - start + borrowed
        return result

    def _check(self, selector: GeneSelector) -> None:
        selector.check_parameters()
        included, n_genes = len(self.design.rules[0]), getattr(selector, "n_genes", None)
        if n_genes is not None and included > n_genes:
            raise UserError(f"genes.include names {included} genes, but n_genes is {n_genes}. Raise n_genes.")

    def _seeds(self, selector: GeneSelector) -> list[int | None]:
        first = getattr(selector, "random_state", None)
        return [None if first is None else (first + run) % 2**32 for run in range(self.design.protocol.runs)]

    def _tasks(self, selector: GeneSelector, folds: list[Fold]) -> list[tuple[int, FoldTask]]:
        """Each fit with the number of its run."""
        protocol = self.design.protocol.name
        # The EGFAFS paper delivers the genes of its learning part; the others choose again on all samples.
        in_fold = protocol == "paper_egfafs"
        final = FoldTask(selector, self.design.everyone, delivered=True)
        tasks = [] if in_fold else [(0, final)]
        tasks += [(0, FoldTask(selector, fold, thorough=True, delivered=in_fold)) for fold in folds]
        repeated = [final] if protocol == "paper_pgsa" else [FoldTask(selector, fold) for fold in folds]
        for number, seed in enumerate(self._seeds(selector)[1:], start=1):
            reseeded = with_parameters(selector, random_state=seed)
            tasks += [(number, replace(task, selector=reseeded)) for task in repeated]
        return [(number, replace(task, forests=self._forests.get(_key(task)))) for number, task in tasks]

    def _map(self, function: Callable[..., Any], tasks: Sequence[Any], done: Callable[[], None]) -> list[Any]:
        results: list[Any] = [None] * len(tasks)
        for position, result in self.compute.map(function, self.design, tasks) if tasks else ():
            results[position] = result
            done()
        return results

    def _keep_forests(self, tasks: list[FoldTask], fits: list[FoldFit], wall: float) -> float:
        """Keep new forests for later methods, and give the wall time that reused ones once took."""
        wall_per_second = wall / sum(fit.seconds for fit in fits)
        borrowed = 0.0
        for task, fit in zip(tasks, fits, strict=True):
            if fit.forests is None or (key := _key(task)) is None:
                continue
            reused = min(len(task.forests or ()), len(fit.forests))
            borrowed += reused * self._wall_per_forest.get(key, 0.0)
            if len(fit.forests) > reused:
                self._forests[key] = fit.forests
                self._wall_per_forest[key] = float(fit.forests.durations[-1]) * wall_per_second
        return borrowed


def _key(task: FoldTask) -> Hashable | None:
    pool = task.selector.pool_key() if isinstance(task.selector, PoolSelector) else None
    return None if pool is None else (pool, task.fold.train.tobytes())
