"""scikit-opt's searches as the EGFAFS paper ran them: each coordinate is a place in the pool."""

import contextlib
from collections.abc import Callable
from unittest.mock import patch

import numpy as np


def search(
    name: str,
    fitness: Callable[[np.ndarray], float],
    total: int,
    size: int,
    n: int,
    iterations: int,
    seed: int,
) -> list[float]:
    """The fitness of each set of places that one of `GA`, `PSO`, `SA` and `DE` tried."""
    with patch("multiprocessing.set_start_method"):  # Importing scikit-opt sets it for the whole process.
        from sko import DE, GA, PSO, SA

    scores: list[float] = []

    def loss(point: np.ndarray) -> float:
        scores.append(fitness(np.unique(np.round(point).astype(int))))
        return -scores[-1]

    state, box = np.random.get_state(), {"lb": [0] * size, "ub": [total - 1] * size}  # noqa: NPY002
    with contextlib.ExitStack() as stack:
        stack.callback(np.random.set_state, state)
        np.random.seed(seed)  # noqa: NPY002  # It has no generator of its own.
        if name == "GA":
            GA.GA(loss, size, n, iterations, precision=1, **box).run()
        elif name == "PSO":
            PSO.PSO(loss, size, n, iterations - 1, **box).run()
        elif name == "DE":
            DE.DE(loss, size, size_pop=n, max_iter=iterations - 1, **box).run()
        else:
            start = np.random.default_rng(seed).uniform(0, total - 1, size)
            SA.SAFast(loss, start, L=n, T_min=100 * np.exp((0.5 - iterations) / np.e), **box).run()
    return scores
