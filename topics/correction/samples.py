"""From the measured sums of A and B to their sums at particle level, with all errors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..mixture import DETECTOR_CORRECTION, Binning
from ..sample import Block, Sample
from ..uncertain import Assumption, SumGroup, Uncertain
from .checks import run_checks
from .methods import chosen_strength, reweighted_closure, solve
from .problem import BinnedResponse, simulation_covariance
from .profiles import correct_profile
from .records import CorrectionTests, Method, Response, UncorrectableError


class Measurement(NamedTuple):
    """A sample in the measured bins of its response. Its blocks have a flow bin at either end where that has."""

    sample: Sample
    response: Response


@dataclass(frozen=True, eq=False, repr=False)
class CorrectedSample(Sample):
    """Its covariance is that of A and B together, since they are corrected together.

    Attributes:
        offset: Where its own sums start in that.
        prior: How far they would move if the method's bias were taken out.
        owner: What tells this correction's errors from another's.
    """

    offset: int = 0
    prior: np.ndarray = field(default_factory=lambda: np.zeros(0))
    owner: Hashable = None

    def uncertain(self, indices: np.ndarray) -> Uncertain:
        slopes = {SumGroup(self.covariance, self.offset + indices): np.eye(len(indices))}
        bias = Uncertain.assumed(
            Assumption(DETECTOR_CORRECTION, self.owner), self.prior[indices], self.prior[indices]
        )
        return replace(super().uncertain(indices), slopes=slopes) + bias


class _CorrectedSums(NamedTuple):
    """One observable's corrected sums: (A and B, reported pT bins, its bins and then its jets).

    Attributes:
        slopes: (those sums, measured sums of A and B) their derivatives.
        covariance: Theirs from the simulation.
    """

    binning: Binning
    sums: np.ndarray
    slopes: np.ndarray
    covariance: np.ndarray
    prior: np.ndarray


class _Corrector:
    def __init__(
        self, measurements: Sequence[Measurement], method: Method, strength: int | None, seed: int
    ) -> None:
        self._samples, self._responses = zip(*measurements, strict=True)
        self._method, self._strength, self._rng = method, strength, np.random.default_rng(seed)
        self._shape = self._samples[0].sums.shape
        self._windows = len(self._responses[0].windows)
        self._first: list[tuple[BinnedResponse, np.ndarray]] = []
        self.tests: dict[str, list[CorrectionTests]] = {}

    def _picking(self, columns: np.ndarray) -> Any:
        """Picks these columns of every pT bin from one sample's sums."""
        picked = scipy.sparse.eye_array(self._shape[1], format="csr")[columns]
        return scipy.sparse.kron(scipy.sparse.eye_array(self._shape[0]), picked, format="csr")

    def distribution(self, name: str, block: Block) -> _CorrectedSums:
        picking = self._picking(block.start + np.arange(len(block.binning.edges) - 1))
        owns = [response.observables[name] for response in self._responses]
        flows = int(owns[0].flows)
        edges = block.binning.edges[flows : len(block.binning.edges) - flows]
        data, problems = [], []
        for one, response, own in zip(self._samples, self._responses, owns, strict=True):
            contents, variances = (
                (picking @ x).reshape(self._shape[0], -1)
                for x in (one.sums.ravel(), one.covariance.diagonal())
            )
            data.append((edges, contents, variances))
            problems.append(BinnedResponse.of(contents, variances, response, own))
        strength = self._strength or chosen_strength(problems, self._method)
        solutions = solve(problems, self._method, strength)
        closures = reweighted_closure(problems, self._method, strength)
        pairs = list(zip(self._responses, owns, strict=True))
        self.tests[name] = run_checks(
            problems, solutions, closures, pairs, data, self._method, strength, self._rng
        )
        self._first = self._first or [
            (one, found.weights) for one, found in zip(problems, solutions, strict=True)
        ]

        bins = len(owns[0].edges) - 1 + 2 * flows
        with_total = np.vstack([np.eye(bins)[flows : bins - flows], np.ones(bins)])
        shown = scipy.sparse.kron(scipy.sparse.eye_array(2 * self._windows), with_total, format="csr")
        cells = scipy.sparse.block_diag([one.joining @ picking for one in problems], format="csr")
        values = np.concatenate(
            [one.reported(found.weights) for one, found in zip(problems, solutions, strict=True)]
        )
        return _CorrectedSums(
            Binning(owns[0].edges, corrected=True),
            shown @ values,
            shown @ np.vstack([found.slopes for found in solutions]) @ cells,
            shown @ (shown @ simulation_covariance(problems, solutions)).T,
            shown @ np.concatenate([true - found for found, true in closures]),
        )

    def profile(self, name: str, block: Block) -> _CorrectedSums:
        bins, found, slopes = len(block.binning.edges) - 1, [], []
        picking = self._picking(np.append(block.start + np.arange(bins), block.jets))
        for sample, response, (problem, weights) in zip(
            self._samples, self._responses, self._first, strict=True
        ):
            first, rows = next(iter(response.observables.values())).sums, []
            for true_bins, measured_bins in zip(response.windows, response.measured_windows, strict=True):
                summing = (
                    scipy.sparse.kron(measured_bins[None], scipy.sparse.eye_array(bins + 1), format="csr")
                    @ picking
                )
                if not (sums := summing @ sample.sums.ravel())[-1] > 0:
                    raise UncorrectableError("a bin of pT has no measured jets")
                true_cells = np.append(np.repeat(true_bins, (first.shape[1] - 1) // len(true_bins)), 0)
                measured_jets = (
                    np.repeat(measured_bins, (first.shape[0] - 1) // len(measured_bins)) @ first[:-1]
                )
                found.append(
                    correct_profile(
                        sums,
                        response.profiles[name],
                        problem,
                        weights,
                        true_cells,
                        measured_bins,
                        measured_jets,
                    )
                )
                rows.append(np.pad(found[-1].by_sums, ((0, 1), (0, 0))) @ summing)
            slopes.append(np.vstack(rows))
        return _CorrectedSums(
            block.binning,
            np.concatenate([np.append(one.value, 1) for one in found]),
            scipy.linalg.block_diag(*slopes),
            scipy.linalg.block_diag(*(np.pad(one.covariance, (0, 1)) for one in found)),
            np.concatenate([np.append(one.model, 0) for one in found]),
        )


def correct(
    measurements: Sequence[Measurement],
    method: Method = "folded",
    strength: int | None = None,
    *,
    owner: Hashable = None,
    seed: int = 0,
) -> tuple[list[Sample], dict[str, list[CorrectionTests]]]:
    """The samples A and B at particle level, in the reported bins of pT; and the tests of both for each observable.

    Args:
        strength: The iterations of Bayes, or one of the DEGREES of the folded fit. By default the data choose it.
        owner: What tells this correction's errors from another's.

    Raises:
        UncorrectableError: If the simulation or the data lack jets.
    """
    samples, corrector = (
        [one.sample for one in measurements],
        _Corrector(measurements, method, strength, seed),
    )
    windows = len(measurements[0].response.windows)
    for response in (one.response for one in measurements):
        truth = next(iter(response.observables.values())).sums.sum(axis=0)[:-1]
        if not (response.windows @ truth.reshape(len(response.places), -1).sum(axis=1) > 0).all():
            raise UncorrectableError("the simulation has no true jets in a bin of pT")
    separating = {
        name: corrector.distribution(separating_key(name), block)
        for name, block in samples[0].separating.items()
    }
    substructure = {
        name: (corrector.profile if block.binning.profile else corrector.distribution)(name, block)
        for name, block in samples[0].substructure.items()
    }

    parts = [*separating.values(), *substructure.values()]
    starts = np.cumsum([0, *(len(part.binning.edges) for part in parts)]).tolist()
    blocks = iter(
        Block(part.binning, start, start + len(part.binning.edges) - 1)
        for part, start in zip(parts, starts, strict=False)
    )
    named = [{name: next(blocks) for name in group} for group in (separating, substructure)]
    # The parts come observable by observable, and a sample's sums pT bin by pT bin.
    order = np.argsort(
        np.concatenate([np.repeat(np.arange(2 * windows), len(part.binning.edges)) for part in parts]),
        kind="stable",
    )
    sums, prior = (
        np.concatenate([getattr(part, name) for part in parts])[order].reshape(2, -1)
        for name in ("sums", "prior")
    )
    slopes = np.vstack([part.slopes for part in parts])[order]
    covariance = slopes @ (
        scipy.sparse.block_diag([one.covariance for one in samples], format="csr") @ slopes.T
    )
    covariance += scipy.linalg.block_diag(*(part.covariance for part in parts))[np.ix_(order, order)]
    shared = scipy.sparse.csr_array(covariance)
    replicas = np.split(np.hstack([one.replicas for one in samples]) @ slopes.T, 2, axis=1)
    mismatches = [np.zeros(one.sums.size) if one.mismatch is None else one.mismatch for one in samples]
    mismatch = (slopes @ np.concatenate(mismatches)).reshape(2, -1)
    corrected: list[Sample] = [
        CorrectedSample(
            named[0],
            named[1],
            sums[side].reshape(windows, -1),
            shared,
            replicas[side],
            {},
            mismatch[side] if mismatch.any() else None,
            side * sums.shape[1],
            prior[side],
            owner,
        )
        for side in range(2)
    ]
    return corrected, corrector.tests


def separating_key(name: str) -> str:
    """A separating observable's name in a response, where it may also be substructure with other bins."""
    return f"{name}, separating"
