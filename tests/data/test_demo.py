import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from genesift import read_cohort
from genesift.data.datasets import DEMO
from tests.panels import real_cohort


def test_is_small_and_as_credited():
    cohort = read_cohort(DEMO)
    assert DEMO.stat().st_size < 3_000_000
    assert cohort.X.shape == (126, 8466) and "ABL1" in cohort.X
    assert cohort.counts == {"ALL1/AF4": 10, "BCR/ABL": 37, "E2A/PBX1": 5, "NEG": 74}


@pytest.mark.slow
def test_agrees_with_an_independent_build(real_data):
    ours, theirs = read_cohort(DEMO), real_cohort(real_data, "leukemia_all_chiaretti")
    assert_frame_equal(ours.X, theirs.X, check_like=True, rtol=0, atol=0.002)
    assert_series_equal(ours.y, theirs.y)
