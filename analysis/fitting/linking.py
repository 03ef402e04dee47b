"""The fit of all pT bins of each baseline and of the systems that are linked to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from jettopics.topics import Demixed, InseparableError, Topics, propagate
from jettopics.topics.closure import fit_closure
from jettopics.topics.formulas import kappas_of
from jettopics.topics.linking import (
    Fractions,
    UnlinkedError,
    anchor_baseline,
    carry_over,
    link,
    stated_fractions,
)
from jettopics.topics.linking.smoothing import bin_places
from jettopics.topics.mixture import MixturePair
from jettopics.topics.uncertain import joined

from ..filling.sums import POOLED, SystemSums, block_name
from ..planning.comparability import incompleteness, nuclear_partons, why_not_demixed, why_not_divided
from ..planning.links import has_background, has_holes
from ..planning.observables import CLASSIFIER, POOLED_CLASSIFIER
from ..planning.records import SystemPlan
from ..results.records import MatchedSpectra, Method
from .mixtures import cross_sections, mixtures_of, picobarn
from .records import Fit, Shared


def with_shared_fractions(fits: Mapping[SystemPlan, Sequence[Fit]]) -> list[Fit]:
    """The fits, with the better answer where there is one.

    This runs in one process, since numbers are correlated only if they hold the very same sums.
    """
    linker = _Linker(fits)
    return [fit for system in fits for fit in linker.fits_of(system)]


class _Linker:
    """Finds each system's fractions once, after those that they follow from."""

    def __init__(self, fits: Mapping[SystemPlan, Sequence[Fit]]) -> None:
        self._fits = fits
        self._systems = {(system.variation, system.beside, system.place): system for system in fits}
        self._found: dict[SystemPlan, Fractions | str | None] = {}
        self._anchored: dict[tuple[object, ...], Fractions] = {}

    def _sums(self, system: SystemPlan) -> SystemSums:
        return self._fits[system][0].sums

    def _swapped(self, system: SystemPlan) -> bool:
        """Whether "b" is the quark-rich sample: by stated fractions, by the baseline's boson, or as most bins say."""
        if system.fractions is not None:
            return bool(system.fractions[0, 0, 0] < system.fractions[1, 0, 0])
        target = self._target(system) if system.link else None
        if target and system.boson_role and target.boson_role:
            return self._swapped(target) != (system.boson_role != target.boson_role)
        votes = [fit.found.swapped for fit in self._fits[system] if isinstance(fit.found, Topics)]
        return self._swapped(target) if target and not votes else 2 * sum(votes) > len(votes)

    def _target(self, system: SystemPlan) -> SystemPlan:
        assert system.link
        return self._systems[system.variation, system.beside, system.link[:2]]

    def _pairs(self, system: SystemPlan, block: str) -> list[MixturePair]:
        first, second = "ba" if self._swapped(system) else "ab"
        bins = (
            mixtures_of(self._sums(system), at, block, system.purity, trimmed=False)
            for at in range(len(system.windows))
        )
        pairs = []
        for found in bins:
            # Without its sideband, a bin's jets are not those of true photons, and must not count.
            lacks_sideband = "sideband" in found and not found["sideband"].has()
            pairs.append(
                (found[first].scaled(0), found[second].scaled(0))
                if lacks_sideband
                else (found[first], found[second])
            )
        return pairs

    def fractions(self, system: SystemPlan) -> Fractions | str | None:
        """None if the system has its own fits alone, and a text if that is for a failure."""
        if system not in self._found:
            try:
                self._found[system] = self._fractions(system)
            except (InseparableError, UnlinkedError) as error:
                self._found[system] = str(error)
        return self._found[system]

    def _fractions(self, system: SystemPlan) -> Fractions | str | None:
        if cause := why_not_demixed(system, self._sums(system).outlines):
            return cause
        if system.fractions is not None:
            a, b = system.fractions[:: -1 if self._swapped(system) else 1]
            return stated_fractions(a, b, owner=system.name)
        if system.link:
            return self._linked(system)
        if not system.anchors_others:
            return system.unlinked
        if not system.unlinked:
            return self._anchors(system)
        doubt = (
            f"It has a medium, which leaves its anchors impure, and is not linked, since {system.unlinked}."
        )
        return replace(self._anchors(system), status="unreliable", reason=doubt)

    def _anchors(self, system: SystemPlan) -> Fractions:
        if (key := (system.fit_key, system.estimator)) not in self._anchored:
            unusable = {CLASSIFIER.name} | (
                {POOLED_CLASSIFIER} if POOLED in self._sums(system).unclassified else set()
            )
            observables = {
                name: self._pairs(system, name)
                for name, sigma in system.blocks
                if not sigma and name not in unusable
            }
            self._anchored[key] = anchor_baseline(
                observables, _places(system), system.estimator, seed=system.seed
            )
        return self._anchored[key]

    def _linked(self, system: SystemPlan) -> Fractions:
        assert system.link
        target, own = self._target(system), self._pairs(system, system.link_observable)
        if not isinstance(base := self.fractions(target), Fractions):
            raise UnlinkedError(f"its baseline {target.name} has no fractions, since {base}")
        if base.reason and not target.link:
            base = replace(base, reason=f"{target.name}: {base.reason}")
        if cause := why_not_divided(
            system, target, False, *(self._sums(side).outlines for side in (system, target))
        ):
            raise UnlinkedError(cause)
        if not system.link.quenched:
            return carry_over(base, own)
        scale, notes, details = self._scale(system, target), list[str](), list[str]()
        if isinstance(scale, str):
            # Histograms can never give yields, so there is nothing to be done about it.
            (notes if system.jet_samples else details).append(f"The yields are not used, since {scale}.")
        elif system.link.initial_state is None and not (nuclear_partons(system) and nuclear_partons(target)):
            notes.append(
                "The yields are taken to be changed by the medium alone. "
                "For real collisions, state what isospin and nuclear PDFs do to them, as initial_state."
            )
        if blurred := has_background(system) or has_background(target):
            details.append("The quark anchor is not used, since a background blurs it.")
        elif blurred := has_holes(system):
            details.append(
                "The quark anchor is not used, since a dijet's multiplicity is lowered by its partner's wake."
            )
        try:
            found = link(
                base,
                own,
                self._pairs(target, target.link_observable),
                _places(system),
                scale=None if isinstance(scale, str) else scale,
                normalisation_error=system.link.normalisation_error,
                use_anchor=not blurred,
                other_background=has_background(system) != has_background(target),
                owner=system.place,
            )
        except UnlinkedError as error:
            raise UnlinkedError(
                f"neither route to {target.name} applies. {' '.join([*notes, *details, str(error)])}".rstrip(
                    ". "
                )
            ) from error
        found = replace(found, notes=tuple(notes), details=(*details, *found.details))
        if system.link_observable != "multiplicity":
            doubt = f"The quark anchor is known to hold for the multiplicity only, not for {system.link_observable}."
            return replace(found, status="unreliable", reason=" ".join(filter(None, [doubt, found.reason])))
        return found

    def _scale(self, system: SystemPlan, target: SystemPlan) -> float | str:
        """What turns the double ratio of the summed weights into that of the cross-sections; or why nothing does."""
        own, theirs = nuclear_partons(system), nuclear_partons(target)
        assert system.link
        if own and theirs and own != theirs and not system.link.initial_state:
            return f"{system.name} has the partons of {own}, and {target.name} those of {theirs}"
        units = []
        for side in (system, target):
            sums = self._sums(side)
            if not isinstance(sums.matching, MatchedSpectra):
                return f"the spectra of {side.name} are not matched" + (
                    f": {sums.matching}" if sums.matching else ""
                )
            if sums.wrong_yields:
                return f"in {side.name}, {sums.wrong_yields}"
            if incompleteness(side, side.windows[0]):
                return f"the spectra of {side.name} are cut off by the threshold of the hard scattering"
            a, b = (picobarn(side, sums, role) for role in ("ba" if self._swapped(side) else "ab"))
            if not (a and b):
                return f"{side.name} has no cross-sections; state its luminosity"
            units.append(a / b)
        return units[0] / units[1] / (system.link.initial_state or 1)

    def fits_of(self, system: SystemPlan) -> Iterator[Fit]:
        found, swapped = self.fractions(system), self._swapped(system)
        method: Method = "given" if system.fractions is not None else "linked" if system.link else "anchors"
        if not isinstance(found, Fractions):
            unlinked = found if system.link or system.unlinked else None
            yield from (replace(fit, unlinked=unlinked) for fit in self._fits[system])
            return
        for fit, (at, _) in zip(
            self._fits[system], product(range(len(system.windows)), system.measurements), strict=True
        ):
            jets = mixtures_of(fit.sums, at, block_name(fit.observable, fit.smearing), system.purity)
            unscored = fit.observable == CLASSIFIER.name and at in fit.sums.unclassified
            if unscored or not all(one.has() for one in jets.values()):
                yield fit
                continue
            a, b = (jets[role] for role in ("ba" if swapped else "ab"))
            kappa = propagate(
                lambda f: np.hstack(kappas_of(f[:, :1], f[:, 1:])), joined([found.a[at], found.b[at]])
            )
            topics = Demixed(a, b, kappa, fit_closure(a, b, jets["third"]) if "third" in jets else None)
            yield replace(
                fit,
                shared=Shared(method, topics, found, at, swapped),
                cross_sections=cross_sections(system, fit.sums, at, a, b, swapped),
            )


def _places(system: SystemPlan) -> np.ndarray:
    return bin_places([window or (1, 2) for window in system.windows])
