"""The package as users get it, outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.system
def test_the_wheel_runs_the_main_job_with_only_its_own_dependencies(tmp_path):
    def uv(*words):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, words)], cwd=tmp_path, check=True)

    uv("build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "-c", ROOT / "requirements.lock", *tmp_path.glob("*.whl"))
    done = subprocess.run(
        [tmp_path / "env/bin/genesift", "out=run"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "MLflow     run" in done.stdout
    assert {"report.html", "enrichment.csv", "panel.json"} <= {
        path.name for path in (tmp_path / "run").iterdir()
    }
