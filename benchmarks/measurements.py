"""Both models of the medium against measured PbPb jets at 5.02 TeV.

python benchmarks/measurements.py tune pyquen 0.55 0.72 --tables DIR    # the coupling; for the hybrid model, κ
python benchmarks/measurements.py predict --tables DIR --figure docs/figures/measurements.png

DIR holds the experiments' tables, with the columns low, high, value, stat and sys. PbPb has EPS09, and pp has protons.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.generation import Acceptance, GeneratorSettings, MediumSettings, generate_events
from jettopics.generation.settings import TUNED_COUPLING, TUNED_KAPPA
from jettopics.reconstruction import JetSettings, Role, kinematics, reconstruct, standard_observables
from jettopics.reconstruction.constituents import is_charged
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.photons import cone_pt, hardest_photon

MEDIA = {"pyquen": {"coupling": TUNED_COUPLING}, "hybrid": {"model": "hybrid", "kappa": TUNED_KAPPA}}
# The errors are the scatter between parts of so many scatterings.
EVENTS = {"dijet": 4000, "gamma-jet": 30_000}
ATLAS = JetSettings(pt=(31.6, 2000), eta_max=2.8)
ALICE = JetSettings(radius=0.2, constituents="charged", pt=(60, 80), eta_max=0.7, z_cut=0.2)
TITLES = {
    "atlas_raa_inclusive_0_10": ("ATLAS, inclusive (fitted)", "Jet $p_T$ [GeV]", "$R_{AA}$"),
    "atlas_raa_inclusive_30_40": ("ATLAS, inclusive, 30–40%", "Jet $p_T$ [GeV]", "$R_{AA}$"),
    "atlas_raa_photon_tagged_0_10": ("ATLAS, γ-tagged", "Jet $p_T$ [GeV]", "$R_{AA}$"),
    "atlas_raa_photon_over_inclusive_0_10": (
        "ATLAS, γ-tagged over inclusive",
        "Jet $p_T$ [GeV]",
        "Ratio of $R_{AA}$",
    ),
    "atlas_xjgamma_100_158_pp": ("ATLAS, γ+jet in pp", "$x_{Jγ}$", "$dN/dx_{Jγ}$ per photon"),
    "atlas_xjgamma_100_158_0_10": ("ATLAS, γ+jet", "$x_{Jγ}$", "$dN/dx_{Jγ}$ per photon"),
    "atlas_rdpt_126_158_0_10": ("ATLAS, charged particles per jet", "$p_T$ [GeV]", "PbPb / pp"),
    "atlas_rdz_126_158_0_10": ("ATLAS, charged particles per jet", "$z$", "PbPb / pp"),
    "alice_zg_ratio_0_10": ("ALICE, charged jets", "$z_g$", "PbPb / pp"),
    "alice_thetag_ratio_0_10": ("ALICE, charged jets", "$θ_g$", "PbPb / pp"),
}


@cache
def table(folder, name):
    rows = np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)
    return np.append(rows["low"], rows["high"][-1]), rows["value"], np.hypot(rows["stat"], rows["sys"])


def inclusive_entries(batches):
    """For each table: the values, their weights, and what the histogram is divided by."""
    ntuple = reconstruct(batches, "inclusive", ATLAS)
    jets, picobarn = ntuple.jets, ntuple.info.picobarn
    for name in ("0_10", "30_40"):
        yield f"atlas_raa_inclusive_{name}", jets.pt, jets.weight * picobarn, 1
    yield "atlas_raa_photon_over_inclusive_0_10", jets.pt, jets.weight * picobarn, 1
    jets = jets[(jets.pt > 126) & (jets.pt < 158) & (abs(jets.eta) < 2.1)]
    z = (
        jets.constituent_pt
        / jets.pt
        * np.cos(kinematics.delta_r(jets.constituent_eta, jets.constituent_phi, jets.eta, jets.phi))
    )
    weight = ak.flatten(ak.ones_like(z) * jets.weight) * is_charged(jets)
    yield "atlas_rdpt_126_158_0_10", ak.flatten(jets.constituent_pt), weight, ak.sum(jets.weight)
    yield "atlas_rdz_126_158_0_10", ak.flatten(z), weight, ak.sum(jets.weight)
    jets = reconstruct(batches, "inclusive", ALICE).jets
    yield "alice_zg_ratio_0_10", jets.zg, jets.weight, ak.sum(jets.weight)
    angle = standard_observables(ALICE)["rg"].compute(jets) / ALICE.radius
    yield "alice_thetag_ratio_0_10", angle, jets.weight, ak.sum(jets.weight)


def tagged_entries(batches):
    """ATLAS counts every jet opposite an isolated photon, and not only the hardest."""
    photons = []
    for batch in batches:
        particles = Lists.from_awkward(batch.particles)
        photon = hardest_photon(particles.rows(particles["prompt"]))
        real, holes = (
            cone_pt(particles.rows(particles["role"] == role), photon, 0.3)
            for role in (Role.SIGNAL, Role.HOLE)
        )
        passes = (real - holes - photon["pt"] < 3) & (np.abs(photon["eta"]) < 2.37)
        photons.append([batch.event, batch.weight, photon["pt"] * passes, photon["phi"]])
    event, weight, pt, phi = np.concatenate(photons, axis=1)
    ntuple = reconstruct(batches, "inclusive", ATLAS)
    of_jet = np.searchsorted(event, ak.to_numpy(ntuple.jets.event))
    jet_pt, away = ntuple.jets.pt, kinematics.delta_phi(ntuple.jets.phi, phi[of_jet]) > 7 * np.pi / 8
    for name in ("tagged", "over_inclusive"):
        yield (
            f"atlas_raa_photon_{name}_0_10",
            jet_pt,
            (weight * (pt > 50))[of_jet] * away * ntuple.info.picobarn,
            1,
        )
    weight = weight * (pt > 100) * (pt < 158)
    for name in ("pp", "0_10"):
        yield (
            f"atlas_xjgamma_100_158_{name}",
            jet_pt / np.maximum(pt[of_jet], 1),
            weight[of_jet] * away,
            weight.sum(),
        )


def part(tables, process, medium, seed):
    """Each table's histogram, followed by its divisor."""
    generator = GeneratorSettings(
        pthat_min=50 if process == "dijet" else 35,
        pthat_bias=4,
        nuclear_pdf="eps09" if medium else "none",
        fragmentation_photons=True,
        shortcuts=False,
    )
    photons = Acceptance(30, 2000, 2.8, 0.4, photon_pt_min=50, photon_eta_max=2.37)
    batches = list(
        generate_events(
            process, EVENTS[process], seed=seed, generator=generator, medium=medium, acceptance=photons
        )
    )
    return {
        name: np.append(
            np.histogram(np.asarray(values), table(tables, name)[0], weights=np.asarray(weight))[0], divisor
        )
        for name, values, weight, divisor in (inclusive_entries if process == "dijet" else tagged_entries)(
            batches
        )
    }


def sample(options, process, medium, parts, first_seed):
    """Each table's densities with their relative errors, by the jackknife."""
    medium = medium and MediumSettings(**medium)
    path = (
        options.keep
        / f"{process} {medium and medium.model_dump(exclude_unset=True)} {parts} {first_seed}.npz"
    )
    if not path.exists():
        with ProcessPoolExecutor(options.workers) as pool:
            made = list(
                pool.map(
                    partial(part, options.tables, process, medium), range(first_seed, first_seed + parts)
                )
            )
        options.keep.mkdir(exist_ok=True)
        np.savez(path, **{name: [one[name] for one in made] for name in made[0]})
    found = {}
    for name, sums in np.load(path).items():
        rest = sums.sum(axis=0) - sums
        densities = rest[:, :-1] / rest[:, -1:] / np.diff(table(options.tables, name)[0])
        with np.errstate(invalid="ignore"):
            found[name] = (
                densities.mean(axis=0),
                np.sqrt(parts - 1) * densities.std(axis=0) / densities.mean(axis=0),
            )
    return found


def ratio(above, below):
    with np.errstate(invalid="ignore", divide="ignore"):
        return above[0] / below[0], np.hypot(above[1], below[1])


def fitted_bins(edges):
    return (edges[:-1] >= 100) & (edges[:-1] < 300)


def tune(options):
    """The value at which ln(R_AA / ATLAS's), averaged from 100 to 300 GeV, crosses zero."""
    name, key = "atlas_raa_inclusive_0_10", "coupling" if options.model == "pyquen" else "kappa"
    edges, measured, _ = table(options.tables, name)
    pp, distances = sample(options, "dijet", None, 50, 0)[name], []
    for value in options.values:
        raa, _ = ratio(sample(options, "dijet", MEDIA[options.model] | {key: value}, 8, 1000)[name], pp)
        distances.append(np.log(raa / measured)[fitted_bins(edges)].mean())
        print(f"{key} = {value}: over ATLAS, {(raa / measured)[fitted_bins(edges)].round(2)}", flush=True)
    slope, offset = np.polyfit(options.values, distances, 1)
    print(f"tuned: {key} = {-offset / slope:.3f}")


def predictions(options, medium):
    """The events are other ones than those of the tuning."""
    pp, tagged_pp = sample(options, "dijet", None, 50, 0), sample(options, "gamma-jet", None, 12, 0)
    central, tagged = (
        sample(options, "dijet", medium, 24, 2000),
        sample(options, "gamma-jet", medium, 8, 2000),
    )
    found = {name: ratio(central[name], pp[name]) for name in central}
    name = "atlas_raa_inclusive_30_40"
    found[name] = ratio(sample(options, "dijet", medium | {"centrality": (30, 40)}, 14, 3000)[name], pp[name])
    name = "atlas_raa_photon_tagged_0_10"
    found[name] = ratio(tagged[name], tagged_pp[name])
    name = "atlas_raa_photon_over_inclusive_0_10"
    found[name] = ratio(ratio(tagged[name], tagged_pp[name]), found[name])
    for name, source in {"atlas_xjgamma_100_158_pp": tagged_pp, "atlas_xjgamma_100_158_0_10": tagged}.items():
        found[name] = source[name]
    return found


def predict(options):
    import matplotlib.pyplot as plt

    models = {model: predictions(options, medium) for model, medium in MEDIA.items()}
    figure, panels = plt.subplots(5, 2, figsize=(8.5, 13), layout="constrained")
    for (name, (title, x, y)), panel in zip(TITLES.items(), panels.flat, strict=True):
        edges, measured, errors = table(options.tables, name)
        centres = (edges[1:] + edges[:-1]) / 2
        panel.errorbar(centres, measured, errors, np.diff(edges) / 2, "ko", markersize=3, label="Data")
        for colour, (model, found) in zip(("C0", "C1"), models.items(), strict=True):
            values, relative = found[name]
            panel.stairs(values, edges, baseline=None, color=colour, label=model)
            panel.stairs(
                values * (1 + relative),
                edges,
                baseline=values * (1 - relative),
                fill=True,
                color=colour,
                alpha=0.25,
            )
            chi2 = np.nanmean((values - measured) ** 2 / (errors**2 + (values * relative) ** 2))
            shown = fitted_bins(edges) if "raa_inclusive" in name else slice(None)
            print(f"{name}, {model}: χ² per bin {chi2:.1f}; over data {(values / measured)[shown].round(2)}")
            print(f"    with a median error of {np.nanmedian(relative[shown]):.1%}")
        panel.set(title=title, xlabel=x, ylabel=y, ylim=(0, 1.5 * measured.max()))
        if "atlas" in name and "xj" not in name:
            panel.set_xscale("log")
        if "raa" in name:
            ticks = [tick for tick in (50, 100, 200, 300, 500, 1000) if edges[0] <= tick <= edges[-1] + 1]
            panel.set_xticks(ticks, map(str, ticks))
            panel.set_xticks([], minor=True)
    panels[0, 0].legend()
    figure.suptitle("PbPb at 5.02 TeV, 0–10% unless stated")
    figure.savefig(options.figure, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["tune", "predict"])
    parser.add_argument("model", nargs="?", choices=list(MEDIA))
    parser.add_argument("values", nargs="*", type=float)
    parser.add_argument("--tables", type=Path, required=True)
    parser.add_argument(
        "--keep", type=Path, default=Path("measurements"), help="a folder for finished samples"
    )
    parser.add_argument("--figure", default="measurements.png")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    {"tune": tune, "predict": predict}[arguments.task](arguments)
