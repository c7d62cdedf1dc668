"""`genesift report`: rebuild a result's biology and report without selecting again."""

from dataclasses import replace
from pathlib import Path

from genesift.biology.settings import Settings
from genesift.errors import UserError
from genesift.evaluation.design import Design
from genesift.evaluation.result import Result
from genesift.files import write_text
from genesift.workflows import select, summary
from genesift.workflows.config import Config, Job, to_yaml
from genesift.workflows.setup import build_design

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
        explain = explain or select.explainer(_same_design(own.config, result), own.config)
        origin = replace(select.provenance(own), command=result.metrics["command"])
        biology = select.write_explanation(result, path, explain, origin)
        write_text(path / "config.yaml", to_yaml(own.config))
        summary.print_biology(biology)
        summary.print_places(path)


def _same_design(config: Config, result: Result) -> Design:
    """Co-expression and the enrichment's background need the whole cohort, so it is read again."""
    unrestricted = config | {"genes": dict.fromkeys(config["genes"]), "compute": {"name": "local"}}
    try:
        design = build_design(unrestricted)
    except UserError as error:
        raise UserError(
            f"The result's cohort must be read again; if it has moved, set dataset.path.\n{error}"
        ) from error
    if design.cohort.digest != result.metrics["digest"]:
        raise UserError(
            f"{design.cohort.source} is not the cohort that this result came from: its content differs. "
            "Set dataset.path to the original."
        )
    return design
