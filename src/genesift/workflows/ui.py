"""`genesift ui`."""

from genesift.errors import Range
from genesift.tracking import serve_ui
from genesift.workflows.config import Job


def run(job: Job) -> int:
    Range(0, 65535).check("port", job.config["port"])
    return serve_ui(job.config["port"])
