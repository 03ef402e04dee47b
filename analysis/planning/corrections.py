"""What a correction for the detector needs of a plan: the true jets' columns, and the twins beside each system."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from jettopics.reconstruction import InputError
from jettopics.reconstruction.ntuple import TRUE
from jettopics.reconstruction.settings import DetectorSettings

from .observables import CLASSIFIER, Catalogue
from .recipe import SampleRequest
from .records import SystemPlan

# A true jet has these of its event or, where the simulation gives no true ones, of its measured partner.
SHARED_COLUMNS = (
    "event",
    "weight",
    "label",
    "eta",
    "phi",
    "photon_pt",
    "photon_eta",
    "photon_phi",
    "photon_isolation",
)


def true_columns(columns: frozenset[str]) -> frozenset[str]:
    """Those that the true jets of a simulation with these columns have."""
    return frozenset(
        name.removeprefix(TRUE) for name in columns if name.startswith(TRUE) or name in SHARED_COLUMNS
    )


def check_correctable(catalogue: Catalogue, widths: Mapping[str, Sequence[float]]) -> None:
    if CLASSIFIER in catalogue.separating.values():
        raise InputError(
            "the classifier's score has no true value, so it cannot be corrected for the detector"
        )
    if any(map(any, widths.values())):
        raise InputError("smearing imitates a detector, and cannot act on a system that is corrected for one")


def twin_systems(systems: Sequence[SystemPlan]) -> Iterator[list[SystemPlan]]:
    """The corrected systems as they were measured, and then those of the fast simulation as they were generated."""
    plain = [replace(one, correction=None, simulation={}, responses={}) for one in systems if one.correction]
    yield [replace(one, beside="detector", level="detector") for one in plain]
    yield [
        replace(
            one,
            beside="generator",
            samples={
                role: replace(jets, use_true_jets=True, detector=DetectorSettings())
                for role, jets in one.jet_samples.items()
            },
        )
        for one in plain
        if any(isinstance(jets.source, SampleRequest) for jets in one.jet_samples.values())
    ]
