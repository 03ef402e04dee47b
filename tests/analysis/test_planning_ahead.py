"""Forecasts, progress in a log, outlooks, and studies that ask for a precision."""

import re
import time

import numpy as np
import pytest

from jettopics.analysis import InputError, Study, analyze, generate_sample, load_study, plan, read_histogram
from jettopics.analysis.production.forecast import Trial, forecast
from jettopics.analysis.runtime import progress
from jettopics.analysis.sizing import sized
from jettopics.analysis.study.variations import resized
from jettopics.reconstruction import JetSettings, read_ntuple
from jettopics.topics import InseparableError

QUICK = {"estimator": "ratio-fit", "substructure": []}


def test_the_forecast_scales_the_trial_and_names_a_wasteful_sample():
    cheap, wasteful = Trial("cheap", 2000, 500, 2.0, 10**6), Trial("rare", 50_000, 10, 50.0, 10**4)
    cost, advice = forecast([(cheap, 2e5), (wasteful, 5e7)], workers=2)
    assert "about 7 hours more (14 hours of CPU) and 0.22 GB" in cost
    assert advice.startswith("rare gets one jet from 5,000 scatterings")


def test_a_generation_foretells_its_cost_once(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.production.shards.SHARD_EVENTS", (150, 150))
    generate_sample("dijet", tmp_path / "x.root", jets=120, workers=1)
    assert len(re.findall(r"will take about \d+ seconds more", capsys.readouterr().err)) == 1


def test_a_log_gets_a_line_now_and_then(capsys, monkeypatch):
    with progress.progress_display(True) as display:
        bar, now = display.bar("[pp] dijet", 5000), time.monotonic()
        for seconds in range(0, 50, 5):
            monkeypatch.setattr(progress.time, "monotonic", lambda later=now + seconds + 1: later)
            bar.advance(300)
    assert re.findall(r"\[pp\] dijet (\S+) of 5,000", capsys.readouterr().err) == ["1,500", "2,700"]


@pytest.mark.parametrize(
    "cuts",
    [{"pt": (2600, 3000)}, {"eta_min": 4.5, "eta_max": 5}, {"photon_pt_min": 3000}, {"x_jgamma": (4, 5)}],
)
def test_cuts_that_no_event_can_pass_are_refused_at_once(cuts, tmp_path):
    with pytest.raises(InputError, match="no event can pass"):
        plan(Study(selection=cuts))
    with pytest.raises(InputError, match="no event can pass"):
        generate_sample("gamma-jet", tmp_path / "x.root", jets=1, selection=JetSettings(**cuts))


def test_the_outlook_foretells_the_error_of_four_times_the_jets(toy):
    few, many = (
        analyze(toy(1, n, 0.85, "gamma-jet"), toy(2, n, 0.35), **QUICK).results[0] for n in (3000, 12_000)
    )
    jets, promised = re.fullmatch(
        r"4 times the jets \(then worth (\S+) .* to about (\S+)\.", few.outlook
    ).groups()
    assert jets == "12,000"
    assert max(many.fraction_a.error, many.fraction_b.error) == pytest.approx(float(promised), rel=0.3)


def test_a_refusal_says_how_many_jets_would_tell_the_samples_apart(tmp_path):
    def analysed(jets):
        n, sides = np.arange(50), []
        for share in (0.55, 0.45):
            shapes = [np.exp(-((n - mean) ** 2) / 50) / 12.5 for mean in (15, 30)]
            counts = np.round(jets * (share * shapes[0] + (1 - share) * shapes[1]))
            (tmp_path / "h.csv").write_text(
                "low,high,count\n" + "".join(f"{k - 0.5},{k + 0.5},{c:.0f}\n" for k, c in enumerate(counts))
            )
            sides.append(read_histogram(tmp_path / "h.csv"))
        return analyze(*sides, **QUICK).results[0]

    with pytest.raises(InseparableError, match=r"takes about \d+ times the jets") as refusal:
        analysed(600)
    factor = int(re.search(r"(\d+) times", str(refusal.value))[1])
    assert 1 < analysed(600 * factor).separation / Study().estimator.min_separation < 1.6


@pytest.fixture
def toy_analysis(toy):
    def analysed(study):
        a, b = study.jets
        analysed.sizes.append(a)
        return analyze(toy(1, a, 0.85, "gamma-jet"), toy(2, b, 0.35), **QUICK)

    analysed.sizes = []
    return analysed


def test_a_study_grows_until_it_has_its_precision(toy_analysis):
    final = sized(Study(precision=0.007, jets=(2, 1)), toy_analysis, print)
    assert len(toy_analysis.sizes) > 1
    assert final.precision is None
    assert final.jets == (toy_analysis.sizes[-1], pytest.approx(toy_analysis.sizes[-1] / 2, abs=1))
    (result,) = toy_analysis(final).results
    assert 0.004 < max(result.fraction_a.error, result.fraction_b.error) <= 0.007


def test_a_precision_below_the_fixed_errors_is_given_up_with_a_warning(toy, caplog):
    stated = {"systems": {"data": {"fractions": {"a": [0.85, 0.05], "b": [0.35, 0.05]}}}}
    results = analyze(toy(1, 3000, 0.85, "gamma-jet"), toy(2, 3000, 0.35), settings=stated, **QUICK)
    assert sized(Study(precision=0.01), lambda _: results, print).jets == (3000, 3000)
    assert "0.01 is not reached: more jets would hardly help" in caplog.text


def test_all_sizes_keep_their_proportions():
    study = resized(load_study("embedded"), 0.1)
    assert (study.jets, study.systems["pp"].jets, study.embedding.jets) == (
        (1000,) * 2,
        (5000,) * 2,
        (2000,) * 2,
    )


def test_a_run_to_a_precision_records_its_jets_and_leaves_no_drafts(run, tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.sizing.FIRST_JETS", 100)
    monkeypatch.setattr("jettopics.analysis.sizing.MOST_JETS", 150)
    results = run(precision=0.01, analysis={"substructure": []})
    assert results.provenance.study["jets"] == [150, 150]
    assert len(read_ntuple(tmp_path / "out" / "ntuples" / "pp_dijet.root")) == 150
    assert not (tmp_path / "out" / "previous").exists()


def test_given_samples_cannot_ask_for_a_precision():
    with pytest.raises(ValueError, match="sizes generated systems"):
        Study(precision=0.1, systems={"pp": {"a": "a.root", "b": "b.root"}})


def test_a_reach_widens_what_is_stored_and_matched_but_not_what_counts():
    planned = plan("quick")
    windows = {one.title: (one.recipe.selection.pt, one.counted.pt) for one in planned.requests}
    assert windows["pp dijet"] == ((80, 128), (80, 100))
    assert windows["pbpb dijet"] == ((80, 100), (80, 100))
    assert planned.systems[1].matched_in.samples["b"].selection.pt == (80, 128)
