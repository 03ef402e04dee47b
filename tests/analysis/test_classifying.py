from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
import uproot

from jettopics.analysis import analyze
from jettopics.topics import InseparableError


def classified(a, b, **options):
    options = {"observable": "classifier", "estimator": "ratio-fit", "substructure": ["mass"], **options}
    return analyze(a, b, **options).results[0]


def test_topics_follow_from_the_jets_and_not_from_labels_or_order(toy):
    a, b = toy(1, 3000, 0.8, "gamma-jet"), toy(2, 3000, 0.3)
    result = classified(a, b, third=toy(3, 3000, 0.55))
    found = [result.fraction_a.value, result.fraction_b.value, result.closure.fraction.value]
    assert found == pytest.approx([0.8, 0.3, 0.55], abs=0.04)
    assert min(result.error_parts["training"]) > 0
    assert not result.swapped

    blind = classified(*(replace(side, jets=ak.with_field(side.jets, 0, "label")) for side in (b, a)))
    assert blind.swapped
    assert blind.truth is None
    assert (blind.kappa_ab, blind.fraction_a) == (result.kappa_ab, result.fraction_a)


def test_one_process_is_refused_even_with_different_spectra(toy):
    def with_growing_multiplicity(ntuple, slope):
        jets = ntuple.jets
        jets = ak.with_field(jets, jets.multiplicity + np.round(2 * (jets.pt - 80)), "multiplicity")
        return replace(ntuple, jets=ak.with_field(jets, np.exp(slope * (jets.pt - 90)), "weight"))

    a, b = (
        with_growing_multiplicity(toy(1, 3000, 0.5), 0.1),
        with_growing_multiplicity(toy(2, 3000, 0.5), -0.1),
    )
    assert classified(a, b, observable="multiplicity").separation > 10
    with pytest.raises(InseparableError, match="at equal jet pT and η"):
        classified(a, b)


def test_a_study_trains_in_each_pt_bin_and_subtracts_a_sideband(run, toy_file):
    system = {
        "a": toy_file("a.root", 1, 4000, 0.7),
        "b": toy_file("b.root", 2, 4000, 0.3),
        "sideband": toy_file("s.root", 3, 4000, 0.3),
        "purity": 0.8,
    }
    analysis = {"observable": "classifier", "pt_bins": [80, 99.9, 100], "substructure": []}
    wide, thin = run(systems={"pp": system}, analysis=analysis).results
    assert wide.fraction_a.value == pytest.approx((0.7 - 0.2 * 0.3) / 0.8, abs=0.04)
    assert thin.status == "refused"
    assert "50 events" in thin.reason


def test_trees_are_classified_by_the_columns_that_both_have(toy, tmp_path):
    for name, ntuple, columns in [
        ("a", toy(1, 3000, 0.8), ["mass", "zg"]),
        ("b", toy(2, 3000, 0.3), ["mass"]),
    ]:
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file.mktree(
                "jets", {column: np.asarray(ntuple.jets[column]) for column in ["multiplicity", *columns]}
            )
    result = classified(tmp_path / "a.root", tmp_path / "b.root")
    assert result.fraction_a.value == pytest.approx(0.8, abs=0.04)
    assert "could not be balanced in pt and eta" in " ".join(result.notes)


def test_the_score_is_no_substructure(toy):
    with pytest.raises(ValueError, match="cannot be demixed"):
        analyze(toy(1, 100, 0.8), toy(2, 100, 0.3), substructure=["classifier"])
