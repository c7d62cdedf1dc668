"""Whole commands, as processes, once the kernels are compiled and the MLflow store exists."""

import os
import re
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen
from unittest.mock import patch
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import GENESIFT, Row, at_most, process, real_data
from tests.synthetic import planted, write_cohort

NINE = "methods=[egfafs,ga,pso,sa,de,boruta,hsic_lasso,dnn_fs,egsg]"


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def command(*words, runs=1, status=0):
            measured = [process(*GENESIFT, *words, cwd=folder, status=status) for _ in range(runs)]
            return tuple(map(median, zip(*measured, strict=True)))

        yield at_most("`--help`", command("--help", runs=5)[0], 1)
        yield at_most("An unknown key", command("sede=1", runs=5, status=2)[0], 1)

        small = ("method=egfafs", "method.num=200", "protocol=holdout", "biology=none")
        command(*small)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
            cold, warm = command(*small)[0], command(*small)[0]
        yield at_most("Compiling for EGFAFS, once per install", cold - warm, 30)

        command()
        wall, memory = command(runs=5)
        yield Row("`make run`, with biology and report", f"{wall:.2f} s")
        yield at_most("`make run`, memory of the job's process", memory, 500, "MB")
        yield at_most("The same with the process that writes to MLflow", _joint_memory(folder), 500, "MB")

        yield from _responses(folder)
        yield from _referee(command, folder)
        yield from _real_cohorts(command)


def _joint_memory(folder):
    """The peak of the sum over processes, with pages that they share counted once."""
    job, peak = psutil.Popen(GENESIFT, cwd=folder, stdout=DEVNULL, stderr=DEVNULL), 0
    while job.poll() is None:
        with suppress(psutil.Error):
            sizes = [member.memory_full_info() for member in [job, *job.children()]]
            peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
        time.sleep(0.05)
    return peak / 2**20


def _responses(folder):
    start = time.perf_counter()
    with Popen([*GENESIFT, "ui", "port=0"], cwd=folder, stdout=PIPE, stderr=DEVNULL, text=True) as ui:
        address = next(
            found[0] for line in ui.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
        )
        urlopen(address).close()
        yield at_most("`make ui` answers", time.perf_counter() - start, 10)
        ui.terminate()
    with Popen([*GENESIFT, "method=egfafs"], cwd=folder, stdout=DEVNULL, stderr=DEVNULL) as job:
        time.sleep(5)
        start = time.perf_counter()
        job.terminate()
    yield at_most("SIGTERM ends a search", time.perf_counter() - start, 2)


def _referee(command, folder):
    cohort = planted(samples=1120, genes=20_000, effect=1)
    rng = np.random.default_rng(0)
    clinic = pd.DataFrame(
        {"age": rng.normal(60, 9, 1120), "stage": rng.choice(list("ABC"), 1120)}, cohort.X.index
    )
    write_cohort(cohort.take(np.arange(120)), folder / "plain.parquet")
    write_cohort(replace(cohort, covariates=clinic).take(np.arange(120)), folder / "clinic.parquet")
    cohort.X[120:].to_parquet(folder / "new.parquet")

    plain = ("dataset.path=plain.parquet", "n_genes=20")
    shuffled = command(*plain, "protocol.permutations=200", "out=panel")[0]
    yield at_most("200 permutations of sift, 120 x 20,000", shuffled, 30)
    adjusted = command("dataset.path=clinic.parquet", "n_genes=20", "dataset.covariates=[age,stage]", runs=3)
    yield at_most("Covariates add", 100 * (adjusted[0] / command(*plain, runs=3)[0] - 1), 20, "%")
    predicted = command("predict", "panel=panel", "dataset.path=new.parquet")[0]
    yield at_most("`predict` on 1,000 x 20,000 without labels", predicted, 2)


def _real_cohorts(command):
    luad, breast = (
        f"dataset.path={real_data() / 'cohorts' / name}.parquet"
        for name in ("tcga_luad_fpkm", "breast_scanb_pam50")
    )
    wall, memory = command("method=egfafs", luad)
    yield at_most("`method=egfafs` on LUAD, all folds", wall, 40)
    yield at_most("The same, memory", memory, 1000, "MB")
    yield Row("`method=pgsa` on SCAN-B, all folds", f"{command('method=pgsa', breast)[0]:.1f} s")
    nine = command("compare", NINE, "n_genes=50", "protocol=paper_egfafs", luad)[0]
    yield at_most("The EGFAFS paper's nine methods on LUAD, its protocol", nine, 30)
