import hist
import numpy as np
import pytest
import uproot

from jettopics.analysis.histograms import as_histogram
from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram


def test_ours_and_numpy():
    ours = Histogram.from_counts([1, 2])
    assert as_histogram(ours) is ours
    histogram = as_histogram(np.histogram([0, 1, 1, 4], [0, 1, 5]))
    assert histogram.edges.tolist() == [0, 1, 5]
    assert histogram.values.tolist() == histogram.variances.tolist() == [1, 3]


@pytest.mark.parametrize("axis", [hist.axis.Integer(3, 6), hist.axis.IntCategory([5, 3, 4])])
def test_integer_axes(axis):
    histogram = as_histogram(hist.Hist(axis).fill([3, 3, 5]))
    assert histogram.edges.tolist() == [2.5, 3.5, 4.5, 5.5]
    assert histogram.values.tolist() == [2, 0, 1]


@pytest.mark.parametrize(("underflow", "values"), [(True, [1, 2, 1]), (False, [2, 1, 3])])
def test_one_flow_bin(underflow, values):
    axis = hist.axis.Regular(2, 0, 2, underflow=underflow, overflow=not underflow)
    histogram = as_histogram(hist.Hist(axis).fill([-1, 0, 0, 1, 5, 5, 5]))
    assert histogram.values.tolist() == values
    assert histogram.edges[histogram.inner][0] == 0


def test_weights_through_uproot():
    weighted = hist.Hist.new.Variable([0, 1, 4]).Weight().fill([0, 0, 2], weight=[0.5, 1.5, 3])
    for source in (weighted, uproot.to_writable(weighted)):
        assert as_histogram(source).variances == pytest.approx([2.5, 9])


def test_counts_given_as_weights():
    for storage in (hist.storage.Double(), hist.storage.Weight()):
        filled = hist.Hist(hist.axis.Integer(0, 2), storage=storage).fill([0, 1], weight=[30, 41])
        assert as_histogram(filled).variances.tolist() == [30, 41]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (hist.Hist.new.Reg(2, 0, 2).Double().fill([0, 1], weight=[0.5, 2]), "Weight storage"),
        (hist.Hist.new.Reg(2, 0, 2).Reg(2, 0, 2).Double(), "2 axes"),
        (hist.Hist.new.Reg(12, 0, 12).Double().fill(np.arange(12)) * 3, "multiple of 3"),
        (hist.Hist.new.StrCat(["a", "b"]).Double(), "labels"),
        (hist.Hist.new.Reg(2, 0, 2).Mean(), "means"),
        (([1, 2], [0, 1]), "needs 3 edges"),
        ([1, 2, 3], "list is no histogram"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        as_histogram(source)
