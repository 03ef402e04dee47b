import hist
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.analysis.histograms import align, as_histogram, read_histogram
from jettopics.topics.histogram import Histogram


def counts(values, first=0):
    return Histogram.from_counts(values, first + np.arange(len(values) + 1))


def test_counts_that_peter_out_get_empty_bins():
    a, b = align([counts([2, 90, 1]), counts([3, 50, 40, 7], first=1)], "ab")
    assert a.edges.tolist() == b.edges.tolist() == [0, 1, 2, 3, 4, 5]
    assert a.values.tolist() == a.variances.tolist() == [2, 90, 1, 0, 0]
    assert b.values.tolist() == [0, 3, 50, 40, 7]


def test_counts_that_were_cut_short_get_none():
    _, b = align([counts([900, 100]), counts([800, 170, 30])], "ab")
    assert b.values.tolist() == [800, 170]
    with pytest.raises(ValueError, match="30% of b lies outside the range of a"):
        align([counts([900, 100]), counts([400, 300, 300])], "ab")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("tail", [[28, 20, 22, 14, 16, 10], [2, 1, 0, 1] * 10], ids=["coarse", "fine"])
def test_a_sparse_end_is_not_padded_where_the_other_sample_goes_on(tail, step):
    short = [3, 400, 900, *tail]
    whole = [3, 2000, 900, *(4 * np.array(tail)), *[20] * 5]
    a, b = (counts(values[::step], first=0 if step == 1 else -len(values)) for values in (short, whole))
    assert [h.values.size for h in align([a, b], "ab")] == [len(short)] * 2


@given(st.integers(0, 50), st.sampled_from([300, 3000, 300_000]))
def test_samples_that_are_listed_up_to_their_last_jet_lose_nothing(seed, jets):
    rng = np.random.default_rng(seed)
    samples = [np.bincount(rng.poisson(np.where(rng.random(jets) < f, 12, 24))) for f in (0.85, 0.35)]
    aligned = align([counts(np.trim_zeros(one, "b")) for one in samples], "ab")
    assert min(one.total for one in aligned) > 0.97 * jets


def test_measurements_keep_their_common_bins_and_covariance():
    covariance = 1e-4 * np.array([[4, 1, 0], [1, 9, 2], [0, 2, 1]])
    longer = Histogram(np.arange(4), [0.01, 0.6, 0.39], np.diag(covariance), covariance, unfolded=True)
    shorter = Histogram([1, 2, 3], [0.01, 0.99], [0.01, 0.01], unfolded=True)
    a, b = align([longer, shorter], "ab")
    assert a.values.tolist() == [0.6, 0.39]
    assert a.covariance.tolist() == covariance[1:, 1:].tolist()
    assert a.unfolded
    assert b.variances.tolist() == [0.01, 0.01]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(6, 12)), min_size=2, max_size=3), st.integers(0, 99))
def test_flow_bins_give_what_filling_the_common_bins_gives(ranges, seed):
    samples = np.random.default_rng(seed).uniform(-2, 14, (len(ranges), 300))
    filled = [
        hist.Hist.new.Reg(b - a, a, b).Double().fill(x) for (a, b), x in zip(ranges, samples, strict=True)
    ]
    aligned = align([as_histogram(h) for h in filled], "abc"[: len(ranges)])
    common = np.arange(max(a for a, _ in ranges), min(b for _, b in ranges) + 1)
    for histogram, sample in zip(aligned, samples, strict=True):
        assert histogram.edges[1:-1] == pytest.approx(common)
        assert histogram.values.tolist() == np.histogram(sample, [-99, *common, 99])[0].tolist()


def test_overflow_beside_a_sample_without_any():
    a, b = (as_histogram(hist.Hist.new.Reg(2, 0, 2).Double().fill(x)) for x in ([0, 0, 1], [0, 1, 5, 6]))
    assert [h.values.tolist() for h in align([a, b], "ab")] == [[2, 1, 0], [1, 1, 2]]


def test_rounded_edges_become_the_same():
    a, b = align([Histogram.from_counts([5, 6], e) for e in ([0, 1 / 3, 1], [0, 0.333, 1])], "ab")
    assert a.edges.tolist() == b.edges.tolist()


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([0, 1, 3, 4], "only a has an edge at 2"),
        ([-0.5, 0.5, 1.5, 2.5], "only a has an edge at 0"),
        ([0, 1, 1.5, 2], "only b has an edge at 1.5"),
        ([3, 4, 5, 6], "do not overlap"),
    ],
)
def test_incompatible_bins(edges, message):
    with pytest.raises(ValueError, match=f"a and b have incompatible bins: .*{message}"):
        align([counts([1, 2, 3]), Histogram.from_counts([1, 2, 3], edges)], "ab")


def test_the_cms_tables(shared):
    names = [shared / "reference" / "lhc" / f"cms_{sample}_88_120.csv" for sample in ("zjet", "dijet")]
    a, b = align([read_histogram(name) for name in names], names)
    assert a.edges[-1] == b.edges[-1] == 25.5
    assert b.values[-1] == pytest.approx(4 * 8.2e-5)
