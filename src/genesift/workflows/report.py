"""`genesift report`: rebuild a result's biology and report without selecting again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.biology.analyse import analyse
from genesift.biology.result import Biology
from genesift.biology.settings import Settings
from genesift.console import say
from genesift.errors import UserError
from genesift.evaluation.result import Result
from genesift.files import read_csv, write_text
from genesift.workflows import select, summary
from genesift.workflows.config import Config, Job, to_yaml
from genesift.workflows.provenance import provenance
from genesift.workflows.setup import build_design
from genesift.workflows.tree import read_saved

_CHANGEABLE = ("biology", "dataset", "compute", "container")


def run(job: Job) -> None:
    assert job.request.saved is not None
    folder = job.request.saved.parent
    if fixed := job.request.without(*_CHANGEABLE).words:
        raise UserError(
            f"report selects nothing again, so {fixed[0]} has no effect. It takes biology.* keys."
        )
    Settings(**job.config["biology"])
    is_comparison = (folder / "comparison.csv").exists()
    folders = [path.parent for path in sorted(folder.glob("*/metrics.json"))] if is_comparison else [folder]
    explain = None
    for path in folders:
        result, own = Result.load(path), replace(job.request, saved=path / "config.yaml").job()
        explain = explain or _explainer(own.config, result)
        origin = replace(provenance(own, own.config["method"]), command=result.metrics["command"])
        biology = select.write_explanation(result, path, partial(explain, path), origin)
        saved = read_saved(path / "config.yaml") | {"biology": own.config["biology"]}
        write_text(path / "config.yaml", to_yaml(saved))
        summary.print_biology(biology)
        summary.print_places(path)


def _explainer(config: Config, result: Result) -> Callable[[Path, Result], Biology]:
    """Co-expression needs the whole cohort. Where that can no longer be read, the earlier tables stay."""
    try:
        design = build_design(
            config | {"genes": dict.fromkeys(config["genes"]), "compute": {"name": "local"}}
        )
        if design.cohort.digest != result.metrics["digest"]:
            raise UserError(f"{design.cohort.source} has changed since.")
    except UserError as error:
        say(f"Co-expression is kept as it was, since the cohort cannot be read again: {error}")
        return partial(_without_cohort, Settings(**config["biology"]))
    explain = select.explainer(design, config)
    return lambda folder, result: explain(result)


def _without_cohort(settings: Settings, folder: Path, result: Result) -> Biology:
    settings = replace(settings, analyses=[name for name in settings.analyses if name != "coexpression"])
    no_values = pd.DataFrame(columns=result.background["gene"], dtype=float)
    biology = analyse(result.genes["gene"].tolist(), no_values, pd.Series(), settings=settings)
    files = [
        folder / f"{name}.csv" for name in ("differential_expression", "coexpression", "coexpression_summary")
    ]
    earlier = {path.stem: read_csv(path, ("gene", "class")) for path in files if path.exists()}
    whole: dict[str, Any] = {
        name: table.astype(dict.fromkeys(table.filter(["degree"]), "Int64"))
        for name, table in earlier.items()
    }
    return replace(biology, **whole)
