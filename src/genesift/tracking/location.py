"""Where the store is, and the care that one in a SQLite file needs."""

import os
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock

from genesift.console import say
from genesift.errors import first_cause
from genesift.files import atomic

if TYPE_CHECKING:
    from mlflow import MlflowClient

BESIDE_STORE_TAG = "genesift.artifacts_beside_store"
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


@dataclass(frozen=True)
class Location:
    """The address of an MLflow store."""

    uri: str

    @classmethod
    def current(cls) -> Self:
        return cls(os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(Path.cwd() / "mlruns" / "mlflow.db"))

    def __str__(self) -> str:
        return str(self.file or without_passwords(self.uri))

    @property
    def file(self) -> Path | None:
        """The database, where it is a SQLite file."""
        if not self.uri.startswith("sqlite:///"):
            return None
        return Path(unquote(urlsplit(self.uri).path[1:])).absolute()

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def artifacts(self) -> str | None:
        """Where new experiments keep their files; None leaves that to the store."""
        return (self.file.parent / "artifacts").as_uri() if self.file else None

    def connect(self) -> "MlflowClient":
        from mlflow import MlflowClient
        from sqlalchemy import NullPool, create_engine

        if self.file:
            _create_once(self.file)
            self._follow_move(self.file)
        elif self.uri.startswith(("postgresql", "mysql", "mssql")):
            # MLflow would retry a database that is down for minutes.
            create_engine(self.uri, poolclass=NullPool).connect().close()
        return MlflowClient(self.uri)

    def _follow_move(self, file: Path) -> None:
        """MLflow stores absolute paths, so the runs of a folder that has moved would list no files."""
        with closing(sqlite3.connect(file, timeout=20)) as database, database:
            former = database.execute(
                "SELECT DISTINCT artifact_location FROM experiments JOIN experiment_tags"
                " USING (experiment_id) WHERE key = ? AND artifact_location != ?",
                (BESIDE_STORE_TAG, self.artifacts),
            ).fetchall()
            for (old,) in former:
                for table, column in _ARTIFACT_COLUMNS:
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": self.artifacts},
                    )
                was, now = unquote(urlsplit(old).path), file.parent / "artifacts"
                lost = "" if now.is_dir() else " That folder is missing: move it there too."
                say(f"The MLflow store has moved: its runs now find their files in {now}, not {was}.{lost}")


def without_passwords(text: str) -> str:
    return re.sub(r"://\S*@", "://", text)


def reason(error: BaseException) -> str:
    error = first_cause(error)
    return shorten(without_passwords(str(error)) or type(error).__name__, 200).rstrip(".")


def _create_once(file: Path) -> None:
    """A half-made store is broken for good, so one process makes it, under another name."""
    from mlflow import MlflowClient

    if file.exists():
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{file.name}.lock")):
        if not file.exists():
            with atomic(file) as scratch:
                MlflowClient(_sqlite_uri(scratch)).search_experiments()


def _sqlite_uri(file: Path) -> str:
    return f"sqlite:///{quote(file.as_posix(), safe='/:')}"
