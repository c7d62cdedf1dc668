import numpy as np
import pytest

from genesift import evaluate
from genesift.evaluation.estimates import external_figures
from genesift.report.validation import write_validation_report
from genesift.selectors import Anova
from tests.synthetic import planted


@pytest.mark.parametrize(
    ("scored", "expected"),
    [
        (["c0", "c1"], {"confusion_matrix", "roc", "precision_recall", "calibration"}),
        (["c0"], {"confusion_matrix", "calibration"}),
    ],
)
def test_a_new_cohort_gets_the_figures_that_its_labels_allow(scored, expected, provenance, tmp_path):
    cohort = planted(samples=100)
    panel, new = evaluate(Anova(n_genes=4), cohort.take(np.arange(60))).panel, cohort.take(np.arange(60, 100))
    table, y = panel.predict(new), np.where(new.y.isin(scored), new.y == "c1", -1)
    calls, chances = (table["predicted"] == "c1").to_numpy(int), table.filter(like="probability_").to_numpy()
    metrics = external_figures(y[y >= 0], None, calls[y >= 0], chances[y >= 0], panel.classes, 1)
    metrics |= {"dataset": "new", "n_samples": (y >= 0).sum(), "n_genes": 4, "positive": "c1", "notes": []}
    path = write_validation_report(tmp_path, table, y, metrics | {"classes": new.counts}, provenance)
    assert f"accuracy is {(calls == y)[y >= 0].mean():.1%}" in path.read_text("utf-8")
    assert {path.stem for path in tmp_path.glob("figures/*.svg")} == expected
