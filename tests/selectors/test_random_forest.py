import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from genesift.selectors import RandomForest
from tests.synthetic import planted


@pytest.mark.parametrize("max_depth", [None, 2])
def test_importances_are_scikit_learns(max_depth):
    cohort = planted(genes=16, classes=3, effect=1.5)
    peer = RandomForestClassifier(400, max_depth=max_depth, random_state=0).fit(cohort.X, cohort.y)
    ours = RandomForest(trees=3000, max_depth=max_depth).fit(cohort.X, cohort.y)
    np.testing.assert_allclose(ours.importances_, peer.feature_importances_, atol=0.03)


def test_threads_do_not_change_a_bit():
    cohort = planted()
    one, three = (RandomForest(n_jobs=n_jobs).fit(cohort.X, cohort.y).importances_ for n_jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
