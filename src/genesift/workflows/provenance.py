"""How to repeat a job, for its report."""

from genesift.report.provenance import Provenance
from genesift.tracking import versions
from genesift.workflows.config import Config, Job


def provenance(job: Job, method: Config | None = None) -> Provenance:
    parameters = {key: value for key, value in (method or {}).items() if key not in ("name", "_target_")}
    return Provenance(job.command_line, versions(), parameters, job.config["seed"])
