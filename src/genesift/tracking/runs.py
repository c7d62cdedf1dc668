"""Runs, as the workflows see them."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any, TypeVar

from genesift.console import say
from genesift.errors import UserError
from genesift.files import cache_folder
from genesift.tracking.location import Location, without_passwords
from genesift.tracking.names import flatten, numbers
from genesift.tracking.provenance import provenance_tags
from genesift.tracking.store import PARENT_TAG, Store

if TYPE_CHECKING:
    import pandas as pd

    from genesift.data.cohort import Cohort

R = TypeVar("R")

_PAUSE_AFTER_FAILURE_S = 300
_LAST_WORD_S = 1.2


class Tracker:
    """The runs of one experiment. When the store fails, that is said in a line and the work goes on."""

    def __init__(self, experiment: str) -> None:
        self._experiment = experiment
        self._location = Location.current()
        self._paused_until = 0.0

    @contextmanager
    def run(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        cohort: "Cohort | None" = None,
        tags: Mapping[str, Any] | None = None,
        parent: "Run | None" = None,
        resume: str | None = None,
    ) -> Iterator["Run"]:
        """A run that ends with the block: FINISHED, FAILED, or KILLED by an interrupt.

        `resume` continues the run with that id, or starts another if the store no longer has it.
        """
        settings = {key: str(value) for key, value in flatten(params or {}).items()}
        labels = provenance_tags() | {"device": settings.get("device", "cpu")}
        labels |= {key: str(value) for key, value in flatten(tags or {}).items()}
        if parent and parent.id:
            labels[PARENT_TAG] = parent.id

        def start(store: Store) -> str:
            if resume and store.reopen(resume, labels):
                return resume
            return store.start(self._experiment, name, settings, labels, _dataset(cohort) if cohort else {})

        run = Run(self, None if parent and not parent.id else self.attempt(start))
        try:
            yield run
        except BaseException as error:
            run.status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            raise
        finally:
            if run.id:
                self._end(run.id, run.status)

    def attempt(self, action: Callable[[Store], R]) -> R | None:
        """Do this with the store, or give None if it fails or has just failed."""
        if self._is_paused():
            return None
        try:
            return action(self._store)
        except Exception as error:
            self._paused_until = time.monotonic() + _PAUSE_AFTER_FAILURE_S
            say(f"Not recorded in MLflow at {self._location}: {_reason(error)}. Results are still saved.")
            return None

    @cached_property
    def _store(self) -> Store:
        return Store(self._location)

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _end(self, run_id: str, status: str) -> None:
        if status != "KILLED" and not self._is_paused():
            self.attempt(lambda store: store.end(run_id, status))
            return

        def last_word() -> None:
            with suppress(Exception):
                self._store.end(run_id, status)

        # Neither an interrupt nor a store in trouble is worth a long wait.
        thread = threading.Thread(target=last_word, daemon=True)
        thread.start()
        thread.join(_LAST_WORD_S)


@dataclass
class Run:
    """An open run. Its `id` is None when the store cannot be reached, and logging then does nothing."""

    _tracker: Tracker
    id: str | None
    status: str = "FINISHED"

    def log_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Log every number. Class names go into a tag as written, since a metric's name may not hold them."""
        points = [(name, value, 0) for name, value in numbers(metrics).items()]
        tags = {"classes": json.dumps(metrics["classes"], ensure_ascii=False)} if "classes" in metrics else {}
        self._send(Store.log_points, points, tags)

    def log_history(self, history: "pd.DataFrame") -> None:
        """Log a search's `mcc`, and its `n_genes` if that changes, at each `iteration`."""
        columns = ["mcc", "n_genes"] if history["n_genes"].nunique() > 1 else ["mcc"]
        points = [
            (f"search_{column}", float(value), int(step))
            for column in columns
            for step, value in history.set_index("iteration")[column].dropna().items()
        ]
        self._send(Store.log_points, points, {})

    def log_folder(self, folder: Path) -> None:
        """Log a folder's files and subfolders, but for the hidden ones."""
        self.log_files(*sorted(Path(folder).glob("[!.]*")))

    def log_files(self, *paths: Path) -> None:
        self._send(Store.log_files, paths)

    def log_model(self, panel_file: Path) -> None:
        """Log a `panel.json` as the model `runs:/<id>/model`."""
        self._send(Store.log_model, Path(panel_file))

    def settle_children(self) -> set[str]:
        """Delete the child runs that were cut short, and name the others."""
        return self._send(Store.settle_children) or set()

    def _send(self, method: Callable[..., R], *arguments: Any) -> R | None:
        return self._tracker.attempt(lambda store: method(store, self.id, *arguments)) if self.id else None


def panel_folder(run_id: str) -> Path:
    """Fetch a run's `panel.json`, and give the folder that holds it."""
    location = Location.current()
    fix = "Give a result folder, or the id of a selection in the store that MLFLOW_TRACKING_URI names."
    if not run_id.isalnum() or (location.file and not location.file.exists()):
        raise UserError(f"There is no run {run_id!r} in MLflow at {location}. {fix}")
    folder = cache_folder() / "runs" / run_id
    try:
        client = location.connect()
        client.get_run(run_id)
        folder.mkdir(parents=True, exist_ok=True)
        client.download_artifacts(run_id, "panel.json", str(folder))
    except Exception as error:
        raise UserError(
            f"No panel for run {run_id} in MLflow at {location}: {_reason(error)}. {fix}"
        ) from error
    return folder


def _dataset(cohort: "Cohort") -> dict[str, str]:
    is_download = cohort.source.startswith(("http://", "https://"))
    return {
        "name": cohort.name,
        "digest": cohort.digest,
        "source_type": "http" if is_download else "local",
        "source": json.dumps({"url" if is_download else "uri": without_passwords(cohort.source)}),
        "profile": json.dumps({"num_rows": len(cohort.X), "num_elements": cohort.X.size}),
    }


def _reason(error: BaseException) -> str:
    """The first cause, which says "Connection refused" where the last fills a screen."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return shorten(without_passwords(str(error)) or type(error).__name__, 200).rstrip(".")
