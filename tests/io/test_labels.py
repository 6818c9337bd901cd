import numpy as np
import pytest

import rademacher as rd

ID = 1234567890123456789


@pytest.mark.parametrize(
    ("weak", "others"),
    [
        ("3.10", ["3.1"]),
        ("3.10", ["3.9"]),
        ("007", ["7"]),
        (ID + 1, [ID]),
        (str(ID + 1), [str(ID)]),
        ("NA", [""]),
        ("NA", ["", "FR"]),
    ],
)
def test_slices_keep_labels_apart_and_as_written(weak, others):
    result = rd.slices([0] * 60 + [1] * 200 * len(others), {"v": [weak] * 60 + others * 200})
    assert [(each.rule, each.n) for each in result.findings] == [(f"v = {weak}", 60)]


def test_spellings_of_a_whole_number_are_one_value():
    result = rd.slices([0] * 60 + [1] * 200, {"v": ["1", "1.0", "1.00"] * 20 + ["2"] * 200})
    assert [(each.rule, each.n) for each in result.findings] == [("v = 1", 60)]


@pytest.mark.parametrize(("positive", "other"), [("1.10", "1.1"), (ID + 1, ID), ("NA", "EU")])
def test_positive_names_one_label(positive, other):
    labels = [other] * 70 + [positive] * 30
    assert rd.threshold(np.arange(100), labels, positive=positive, recall=0.5).positives == 30


def test_three_versions_are_not_two_classes():
    with pytest.raises(rd.InputError, match="two classes"):
        rd.threshold(np.arange(90), ["1.1", "1.10", "2"] * 30, positive="1.10", recall=0.5)


def test_groups_that_differ_in_case_get_a_note():
    assert "'EU' and 'eu'" in rd.cdf_band(np.arange(40), by=["EU", "eu"] * 20).notes[0]
    assert not rd.cdf_band(np.ones(40), by=["EU", "US"] * 20).notes
