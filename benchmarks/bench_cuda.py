"""The pool and a whole EGFAFS fit on a GPU, transfers included, beside this machine's cores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Row, Skip, at_most, real_data, seconds
from genesift.compute import thread_count
from genesift.errors import UserError
from genesift.kernels.device import require_cuda
from genesift.selectors import EGFAFS


def training_part(name: str, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """A seeded draw of a cohort's samples, on a log scale."""
    table = pd.read_parquet(real_data() / "cohorts" / f"{name}.parquet").sample(samples, random_state=0)
    y, X = pd.factorize(table.pop("label"))[0], table.to_numpy()
    return np.log2(X + 1) if name.endswith("fpkm") else X, y


def run() -> Iterator[Row]:
    try:
        name = require_cuda().get_current_device().name
    except UserError as error:
        raise Skip(str(error)) from error
    X, y = training_part("tcga_luad_fpkm", 474)
    gpu, cpu = EGFAFS(device="cuda"), EGFAFS(device="cpu")
    yield Row("GPU", name.decode() if isinstance(name, bytes) else name)

    same = np.array_equal(gpu.fit(X, y).importances_, cpu.fit(X, y).importances_)
    yield Row("The same pool on both", str(same), "True", same)
    cores = f"{thread_count(None)} cores"
    yield at_most("2,000 forests on 474 x 19,214, GPU", seconds(lambda: gpu.grow_forests(X, y), 5), 0.3)
    yield Row(f"The same, {cores}", f"{seconds(lambda: cpu.grow_forests(X, y), 5):.2f} s")
    yield at_most("A whole EGFAFS fit, GPU", seconds(lambda: gpu.fit(X, y), 5), 1)
    yield Row(f"The same, {cores}", f"{seconds(lambda: cpu.fit(X, y), 5):.2f} s")
