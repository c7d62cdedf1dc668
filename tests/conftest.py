import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GENESIFT_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts, formats and annotation."""
    if not os.environ.get("GENESIFT_TEST_DATA"):
        pytest.skip("GENESIFT_TEST_DATA is not set")
    return Path(os.environ["GENESIFT_TEST_DATA"]).resolve()
