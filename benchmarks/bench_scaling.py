"""Every method from Python, and the commands as processes, from small to ten times the usual size.

The cohorts are seeded noise with 40 weak markers: a hard case, in which trees grow deep and most samples
become support vectors.
"""

import tempfile
from pathlib import Path

from benchmarks.harness import GENESIFT, Row, at_most, process, seconds
from genesift.workflows.config import Request, groups
from genesift.workflows.setup import build_selector
from tests.synthetic import planted, write_cohort

SHAPES = ((60, 2_000), (600, 20_000), (6_000, 20_000), (600, 200_000))
HEADING = " / ".join(f"{samples:,} x {genes:,}" for samples, genes in SHAPES)


def cohorts(classes):
    return [planted(samples, genes, classes, signal=40, effect=1) for samples, genes in SHAPES]


def listed(times):
    return " / ".join(f"{time:.3g}" for time in times) + " s"


def run():
    yield Row("Samples x genes", HEADING)
    for classes in (2, 10):
        sized = cohorts(classes)
        yield from _commands(sized, classes)
        for method in groups()["method"]:
            selector = build_selector(Request("select", [f"method={method}"]).job().config)
            fits = [lambda c=cohort, s=selector: s.fit(c.X.to_numpy(), c.y) for cohort in sized]
            fits[0]()
            yield Row(f"One `{method}` fit, {classes} classes", listed(seconds(fit, 1) for fit in fits))


def _commands(sized, classes):
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        process(*GENESIFT, cwd=folder)
        for number, cohort in enumerate(sized):
            data = f"dataset.path={write_cohort(cohort, folder / f'{number}.parquet')}"
            for name, words in {
                "genesift": (data, f"out=run{number}"),
                "inspect": ("inspect", data),
                "predict": ("predict", data, f"panel=run{number}"),
                "report": ("report", f"run{number}"),
                "compare": ("compare", data, "methods=[sift,anova]", "n_genes=20"),
                "sweep": ("sweep", data, "method=sift", "n_genes=20", "sweep.trials=5"),
            }.items():
                measured.setdefault(name, []).append(process(*GENESIFT, *words, cwd=folder))
    for name, runs in measured.items():
        yield Row(f"`{name}`, {classes} classes", listed(wall for wall, _ in runs))
    _, usual, tall, _ = measured["genesift"]
    yield at_most(f"Ten times the samples, {classes} classes", tall[0] / usual[0], 12, "x")
    yield at_most("The same, memory", tall[1], 4000, "MB")
