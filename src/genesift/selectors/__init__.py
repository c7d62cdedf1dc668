"""Gene selection methods, as scikit-learn selectors."""

from importlib import import_module
from typing import Any

# Imported on first use, so that one method does not wait for the libraries of all the others.
_HOMES = {
    "Anova": "anova",
    "Boruta": "boruta",
    "DE": "de",
    "DNNFS": "dnn_fs",
    "EGFAFS": "egfafs",
    "EGSG": "egsg",
    "ElasticNet": "elastic_net",
    "GA": "ga",
    "GeneSelector": "base",
    "HSICLasso": "hsic_lasso",
    "IBGSA": "ibgsa",
    "ICA": "ica",
    "MRMR": "mrmr",
    "PGSA": "pgsa",
    "PSO": "pso",
    "RandomForest": "random_forest",
    "RandomGenes": "random",
    "SA": "sa",
    "SVMRFE": "svm_rfe",
    "Sift": "sift",
    "egfa_minimize": "egfa",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
