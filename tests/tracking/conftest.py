import shutil

import pytest

from genesift.tracking.location import Location


@pytest.fixture(scope="session")
def blank_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("blank") / "mlflow.db"
    Location(f"sqlite:///{file}").connect()
    return file


@pytest.fixture
def client(blank_store, tmp_path, monkeypatch):
    """The default store, in a working directory whose name needs quoting in a URL."""
    home = tmp_path / "lab é 50%25?#"
    (home / "mlruns").mkdir(parents=True)
    shutil.copy(blank_store, home / "mlruns")
    monkeypatch.chdir(home)
    return Location.current().connect()
