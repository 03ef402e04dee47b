"""The energy-energy correlator and the Lund plane beside awkward's and FastJet's.

python benchmarks/profiles.py NTUPLE.root
"""

import sys
import time

import awkward as ak
import fastjet
import numpy as np

from jettopics.reconstruction import read_ntuple, standard_observables
from jettopics.reconstruction.constituents import constituent_momenta

KNOWN = standard_observables()
SIZES = (5_000, 50_000)


def correlator_with_awkward(jets):
    particles = ak.zip(
        {"z": jets.constituent_pt / jets.pt, "eta": jets.constituent_eta, "phi": jets.constituent_phi}
    )
    i, j = ak.unzip(ak.combinations(particles, 2))
    distance = np.hypot(i.eta - j.eta, (i.phi - j.phi + np.pi) % (2 * np.pi) - np.pi)
    values, weights = (ak.to_numpy(ak.flatten(x)).astype(float) for x in (distance, 2 * i.z * j.z))
    return np.histogram(values, KNOWN["eec"].edges, weights=weights)[0]


def lund_plane_with_fastjet(jets):
    momenta = constituent_momenta(jets).to_awkward()
    particles = ak.zip({"px": momenta.px, "py": momenta.py, "pz": momenta.pz, "E": momenta.e})
    sequence = fastjet.ClusterSequence(particles, fastjet.JetDefinition(fastjet.cambridge_algorithm, 10))
    found = sequence.exclusive_jets_lund_declusterings(njets=1)
    angle, kt = (ak.to_numpy(ak.flatten(found[name], axis=None)) for name in ("Delta", "kt"))
    return np.histogram2d(np.log(0.4 / angle), np.log(kt), [KNOWN["lund"].edges, KNOWN["lund"].y_edges])[
        0
    ].ravel()


def timed(function, jets):
    start = time.process_time()
    found = function(jets)
    return found, 1e6 * (time.process_time() - start) / len(jets)


def main(path):
    jets = read_ntuple(path).jets
    print("| Observable | Jets | jettopics | Peer | Ratio | Largest difference |\n" + "|---" * 6 + "|")
    for name, peer in {"eec": correlator_with_awkward, "lund": lund_plane_with_fastjet}.items():
        KNOWN[name].compute(jets[:10]), peer(jets[:10])
        for size in SIZES:
            chosen = ak.to_packed(jets[:size])
            (rows, ours), (sums, theirs) = timed(KNOWN[name].compute, chosen), timed(peer, chosen)
            difference = np.abs(rows.sum(axis=0) - sums).max() / sums.max()
            print(
                f"| `{name}` | {size:,} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f} | {difference:.0e} |"
            )


if __name__ == "__main__":
    main(sys.argv[1])
