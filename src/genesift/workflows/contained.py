"""`container=cpu|cuda`: the same job inside that image."""

import os
from dataclasses import replace
from pathlib import Path

from genesift.container import run_in_container
from genesift.errors import UserError
from genesift.workflows.config import Job, leaves
from genesift.workflows.folders import RESULTS
from genesift.workflows.overrides import PATHS, absolute


def run(job: Job) -> int:
    request, config = job.request, job.config
    if request.command == "ui":
        raise UserError("`genesift ui` runs on this machine, and shows the runs of containers too.")
    named = [value for key, value in leaves(config) if key in (*PATHS, "experiment.cohorts")]
    files = [item for value in named for item in (value if isinstance(value, list) else [value])]
    inputs = [Path(absolute(str(item))) for item in [*files, request.folder, request.saved] if item]
    outputs = [Path(config["out"]).expanduser().absolute().parent if config["out"] else RESULTS.absolute()]
    if request.command == "report" and request.saved:
        outputs = [request.saved.absolute().parent]
    # The home folder differs inside, so a path that starts with ~ is spelt out.
    words = [word.replace("=~/", f"={Path.home()}/", 1) for word in request.without("container").words]
    return run_in_container(
        config["container"],
        replace(request, words=[*words, "container=none"]).arguments(),
        inputs=[path for path in inputs if os.path.exists(path)],  # noqa: PTH110
        outputs=[*outputs, Path("mlruns").absolute()],
        environment={name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")},
    )
