"""Other people's trees in a study: their habits, their own branches, and one map for all systems."""

import numpy as np
import pytest
from detector_toys import write_trees

from jettopics.analysis import Study, analyze, compare, fill, fit, plan
from jettopics.reconstruction import InputError


def trees(path, change=lambda columns, rng: columns):
    rng = np.random.default_rng(1)
    made = {}
    for side, fraction in {"a": 0.85, "b": 0.35}.items():
        n = rng.poisson(np.where(rng.random(20_000) < fraction, 12, 24))
        made[side] = change(
            {"multiplicity": n, "hiBin": rng.integers(0, 100, len(n)), "width": rng.gamma(n + 1, 0.01)}, rng
        )
    return write_trees(path / "trees.root", made)


@pytest.mark.parametrize("placeholder", [0, -1, -999])
def test_placeholders_are_left_out_and_counted(tmp_path, placeholder):
    files = trees(
        tmp_path,
        lambda columns, _: {
            "multiplicity": np.where(np.arange(20_000) < 2000, placeholder, columns["multiplicity"])
        },
    )
    (result,) = analyze(*files.values()).results
    assert result.a.histogram.total == 18_000
    assert result.fraction_b.value == pytest.approx(0.35, abs=0.03)
    assert f"2,000 of 20,000 jets are left out, since {placeholder} is a placeholder" in " ".join(
        result.notes
    )


def test_a_pile_up_at_the_length_of_the_lists_is_an_overflow(tmp_path):
    (result,) = analyze(
        *trees(tmp_path, lambda columns, _: {"multiplicity": columns["multiplicity"].clip(0, 20)}).values()
    ).results
    assert result.status != "ok"
    assert result.b.histogram.overflow
    assert "pile up at the multiplicity 20" in " ".join(result.notes)


def test_a_branch_called_weight_is_not_ignored(tmp_path):
    files = trees(tmp_path, lambda columns, rng: columns | {"Weight": rng.uniform(1, 3, 20_000)})
    assert analyze(*files.values()).results[0].a.histogram.total == pytest.approx(40_000, rel=0.01)
    files = trees(tmp_path, lambda columns, rng: columns | {"genWeight": rng.uniform(1, 3, 20_000)})
    with pytest.raises(InputError, match="genWeight is not mapped"):
        analyze(*files.values())


def test_an_observable_reads_any_branch_and_needs_no_multiplicity(tmp_path):
    files = trees(
        tmp_path, lambda columns, _: {"nTracks": columns["multiplicity"], "width": columns["width"]}
    )

    def doubled(jets):
        return 2 * jets["width"]

    (result,) = analyze(*files.values(), observable="nTracks", substructure=[doubled]).results
    assert result.fraction_a.value == pytest.approx(0.85, abs=0.02)
    curve = result.substructure["doubled"].quark_like
    assert np.average(curve.centres, weights=curve.values) == pytest.approx(0.26, abs=0.01)


def test_one_map_serves_systems_with_their_own_cuts(tmp_path):
    files = trees(tmp_path)
    systems = {
        "central": files | {"cut": "hiBin < 20"},
        "other": files | {"cut": "hiBin >= 20", "cuts": {"b": "hiBin < 60"}},
    }
    planned = plan(
        Study.model_validate({"branches": {"multiplicity": "2 * multiplicity"}, "systems": systems})
    )
    results = compare(planned, fit(planned, fill(planned, progress=False), workers=1, progress=False)).results
    totals = [side.histogram.total for result in results for side in (result.a, result.b)]
    assert totals == pytest.approx([4000, 4000, 16_000, 8000], rel=0.05)
