import json

import numpy as np
import pandas as pd
import pytest

from genesift.files import atomic, read_csv, write_csv, write_json

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "--cmd|x", "-A1", "'=kept"]
PLAIN = ["NA", "007", "ER+", "-1", "+", "-", "+/-", "++", "-0.5", "Négatif", "a,b", "'quoted"]


def test_a_spreadsheet_runs_no_name_and_every_name_reads_back(tmp_path):
    table = pd.DataFrame({"gene": FORMULAS + PLAIN, "=header": -1.5})
    write_csv(tmp_path / "t.csv", table)
    raw = pd.read_csv(tmp_path / "t.csv", dtype=str, keep_default_na=False)
    assert list(raw.columns) == ["gene", "'=header"]
    assert raw["gene"].tolist() == [f"'{name}" for name in FORMULAS] + PLAIN
    pd.testing.assert_frame_equal(read_csv(tmp_path / "t.csv", ("gene",)), table)


def test_json_is_strict(tmp_path):
    write_json(tmp_path / "m.json", {"a": np.float32(0.5), "b": [np.nan, np.inf], "c": np.arange(2)})
    assert json.loads((tmp_path / "m.json").read_text()) == {"a": 0.5, "b": [None, None], "c": [0, 1]}


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "f") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
