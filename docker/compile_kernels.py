"""Fit every method once, so that Numba's cache holds every CPU kernel."""

import numpy as np

from genesift import selectors


def main() -> None:
    rng = np.random.default_rng(0)
    methods = [getattr(selectors, name) for name in selectors.__all__]
    for n_classes in (2, 3):
        y = np.arange(45) % n_classes
        X = (rng.normal(size=(45, 60)) + y[:, None] * (np.arange(60) < 5)).astype(np.float32)
        for method in methods:
            if isinstance(method, type) and method is not selectors.GeneSelector:
                method(n_genes=4).fit(X, y)


if __name__ == "__main__":
    main()
