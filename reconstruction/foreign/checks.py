"""Whether the columns of a tree can be what they are mapped to. Each check looks at the first jets."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np

from .. import kinematics
from ..errors import InputError

JETS_TO_JUDGE = 2000
_LHC_BEAM_ENERGY = 7_000
# Constituents carry this much of their jet's pT: less if they are tracks alone, and more with a background.
_CARRIED = (0.2, 5.0)
# Their pT-weighted mean lies closer than this to the jet's axis.
_OFF_AXIS = 0.2
_LABELS_TO_JUDGE = 50
"""With this many labelled jets, a kind of parton that never occurs is one that the branch does not name."""


def check_momenta(columns: Mapping[str, Any], texts: Mapping[str, str]) -> None:
    """Refuse other units, and constituents that are given relative to their jet. `texts` are the expressions."""
    first = {name: column[:JETS_TO_JUDGE] for name, column in columns.items()}
    if "pt" in first and (typical := np.median(np.asarray(first["pt"]))) > _LHC_BEAM_ENERGY:
        raise InputError(f'{texts["pt"]!r} has a typical pT of {typical:.0f} GeV; set unit = "MeV"')
    if "constituent_pt" not in first or not (filled := np.asarray(ak.num(first["constituent_pt"])) > 0).any():
        return
    first = {name: column[filled] for name, column in first.items()}
    total = np.asarray(ak.sum(first["constituent_pt"], axis=1), float)

    def refuse(name: str, finding: str, mend: str | None) -> None:
        own, jet = (_bracketed(texts[key]) for key in (f"constituent_{name}", name))
        advice = (
            f'set constituent_{name} = "{mend.format(own=own, jet=jet)}"' if mend else "they must be its own"
        )
        raise InputError(f"the constituents of {texts[f'constituent_{name}']!r} {finding}; {advice}")

    def are_whole(share: float) -> bool:
        return _CARRIED[0] < share < _CARRIED[1]

    if "pt" in first and not are_whole(share := float(np.median(total / np.asarray(first["pt"])))):
        mends = {
            "{own} * {jet}": float(np.median(total)),
            "{own} / 1000": share / 1000,
            "{own} * 1000": share * 1000,
        }
        refuse(
            "pt",
            f"add up to {share:.3g} times their jet's pT",
            next((text for text in mends if are_whole(mends[text])), None),
        )
    for name in filter(first.__contains__, ("eta", "phi")):
        own, jet = first[f"constituent_{name}"], first[name]
        distance, from_zero = (
            np.median(
                np.abs(np.asarray(ak.sum(first["constituent_pt"] * _wrapped(values, name), axis=1)) / total)
            )
            for values in (own - jet, own)
        )
        if distance > _OFF_AXIS or distance > 10 * from_zero + 0.05:
            refuse(
                name,
                f"lie {distance:.2g} from their jet in {name}",
                "{own} + {jet}" if from_zero < _OFF_AXIS else None,
            )


def _bracketed(text: str) -> str:
    return text if text.isidentifier() else f"({text})"


def _wrapped(angles: Any, name: str) -> Any:
    return kinematics.wrapped(angles) if name == "phi" else angles


def labels_are_signed(labels: np.ndarray, text: str | None) -> bool:
    """Whether −1 is an antiquark. Where no other id has a sign, it stands for a jet without a parton."""
    named = np.abs(labels[labels != 0])
    if len(named) >= _LABELS_TO_JUDGE and np.isin(labels, (-1, 0, 1, 2)).all():
        raise InputError(
            f"{text!r} holds flags, not PDG ids (1 to 6 for quarks, 21 for gluons); "
            'write label = "where(IS_GLUON, 21, IS_QUARK)" with such flags, or leave it out'
        )
    if 2 * len(named) >= _LABELS_TO_JUDGE and np.isin(named, (4, 5, 15)).all() and len(named) < len(labels):
        raise InputError(
            f"the label {text!r} is a hadron flavour: it has no gluons. Give the parton's id, or leave it out"
        )
    quarks, antiquarks = (int(np.isin(sign * labels.astype(int), (2, 3, 4, 5)).sum()) for sign in (1, -1))
    return quarks < _LABELS_TO_JUDGE or antiquarks > 0
