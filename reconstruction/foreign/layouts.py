"""Ready maps for the experiments' formats. Each column takes the first of its expressions that a file can give."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..errors import InputError
from ..locations import Location
from .branch_map import BranchMap
from .expressions import parse
from .storage import PARQUET, Branch, branches_of, chosen_tree, listing, tree_names


class Layout(NamedTuple):
    """`trees` are alternatives. Of the `friends`, all that a file has are taken."""

    trees: tuple[str, ...]
    friends: tuple[str, ...]
    unit: str
    columns: dict[str, tuple[str, ...]]


def _hardest_photons(*photons: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """From the lists of pT, η, φ and perhaps isolation, for each way in which a format names them."""
    columns: dict[str, tuple[str, ...]] = {}
    for lists in photons:
        for name, values in zip(("pt", "eta", "phi", "isolation"), lists, strict=False):
            columns[f"photon_{name}"] = (*columns.get(f"photon_{name}", ()), f"{values}[argmax({lists[0]})]")
    return columns


_ATLAS_JETS, _RUN_1_PHOTONS = "AnalysisJetsAuxDyn", "multiPhotonAnalyzer/photon"
LAYOUTS = {
    "hiforest": Layout(
        tuple(f"{jets}PFJetAnalyzer/t" for jets in ("akCs4", "akPu4", "ak4", "akCs3", "akPu3", "ak3")),
        (
            "hiEvtAnalyzer/HiTree",
            "ggHiNtuplizer/EventTree",
            _RUN_1_PHOTONS,
            "skimanalysis/HltTree",
            "hltanalysis/HltTree",
        ),
        "GeV",
        {
            **{
                name: (f"jt{branch}",)
                for name, branch in {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m"}.items()
            },
            "multiplicity": (
                "jtPfCHM + jtPfNHM + jtPfCEM + jtPfNEM + jtPfMUM",
                "chargedN + neutralN + photonN",
            ),
            "weight": ("weight",),
            "label": ("matchedPartonFlavor", "refparton_flavor"),
            **_hardest_photons(
                ("phoEt", "phoEta", "phoPhi"),
                tuple(f"`{_RUN_1_PHOTONS}/{name}`" for name in ("pt", "eta", "phi")),
            ),
        },
    ),
    "nanoaod": Layout(
        ("Events", PARQUET),
        (),
        "GeV",
        {
            **{name: (f"Jet_{name}",) for name in ("pt", "eta", "phi", "mass")},
            "multiplicity": ("Jet_nConstituents",),
            "weight": ("genWeight",),
            "label": ("Jet_partonFlavour",),
            **_hardest_photons(
                ("Photon_pt", "Photon_eta", "Photon_phi", "(Photon_pfRelIso03_all * Photon_pt)")
            ),
        },
    ),
    "physlite": Layout(
        ("CollectionTree",),
        (),
        "MeV",
        {
            **{
                name: (f"{_ATLAS_JETS}.{branch}",)
                for name, branch in {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m"}.items()
            },
            # There is a count for each vertex, and the hard one comes first.
            "multiplicity": (f"{_ATLAS_JETS}.NumTrkPt500[0]",),
            "weight": ("EventInfoAuxDyn.mcEventWeights[0]",),
            "label": (f"{_ATLAS_JETS}.PartonTruthLabelID",),
            **_hardest_photons(
                tuple(f"AnalysisPhotonsAuxDyn.{name}" for name in ("pt", "eta", "phi", "topoetcone40"))
            ),
        },
    ),
}


def _available(columns: Mapping[str, Iterable[str]], known: Mapping[str, Branch]) -> dict[str, str]:
    found: dict[str, str] = {}
    for column, texts in columns.items():
        for text in texts:
            if all(name in known for name in parse(text).names):
                found.setdefault(column, text)
    return found


def layout_map(location: Location, name: str, tree: str | None = None) -> BranchMap | None:
    """What this file has of a layout; None without its jets."""
    layout, trees = LAYOUTS[name], tree_names(location)
    if not (tree := tree or next((one for one in layout.trees if one in trees), None)):
        return None
    entries = listing(location, tree := chosen_tree(location, tree))[0]
    friends = [one for one in layout.friends if one in trees and listing(location, one)[0] == entries]
    columns = _available(layout.columns, branches_of(location, tree, friends))
    stated = {"tree": tree, "friends": friends, "unit": layout.unit, **columns}
    return BranchMap.model_validate(stated) if "pt" in columns else None


def with_layout(location: Location, branches: BranchMap) -> BranchMap:
    """The map with its layout written out for this file."""
    if branches.layout is None:
        return branches
    if (ready := layout_map(location, branches.layout, branches.tree)) is None:
        raise InputError(
            f"{location}: it has no jets of the layout {branches.layout}; see what jettopics inspect lists"
        )
    return branches.over(ready).model_copy(update={"layout": None})
