import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.reconstruction.readers import text
from jettopics.reconstruction.readers.weights import choose_weight

JETSCAPE = """\
#\tJETSCAPE_FINAL_STATE\tv3\t|\tN\tpid\tstatus\tE\tPx\tPy\tPz
#\tEvent\t1\tweight\t0.25\tEPangle\t0\tN_hadrons\t2\tvertex_x\t0.1\tpt_hat\t90.0
0 211 83 5 3 0 4
1 -211 -1 1 0.6 0 0.7
#\tEvent\t2\tweight\t-1.5\tEPangle\t0\tN_hadrons\t0
#\tsigmaGen\t0.002\tsigmaErr\t0.0001
"""
PU14 = """\
# event 0
weight -0.5 pthat 120
30 0 0 0 2 -1
20 4 0 0 2 -2
10 2 0 0 21 -2
-30 0 0 0 21 -1
-1 0 0 0.14 211 -2
-2 0 0 0.14 -211 -2
3 0 0 4 211 0
end
# event 1
end
# event 2
1 0 0 0 22 1
end
"""


def numbers(line):
    block = text.TextBlock(line.encode() + b"\n", text.numbers_unless(b"#"), 1)
    return block.values[: block.widths[0]].tolist()


@given(st.lists(st.floats(-1e200, 1e200).filter(lambda x: x == 0 or abs(x) > 1e-200), max_size=50))
def test_numbers_are_read_to_the_last_bit(values):
    for spelling in ("{!r}", "{:.16e}", "{:.22e}", "{:+.6E}"):
        words = [spelling.format(value) for value in values]
        assert numbers(" ".join(words)) == [float(word) for word in words]


def test_odd_spellings_are_numbers_or_nan():
    assert numbers("1. .5 0.25D+01 0.000000000000000000000012 1e-999") == [1, 0.5, 2.5, 1.2e-23, 0]
    assert all(map(math.isnan, numbers("- . 1e 1.2.3 1-2 e5 ****** 0x10")))


@pytest.mark.parametrize(
    ("names", "nominal"),
    [
        (("MEWeight", "NTrials", "Weight"), 2),
        (("AUX_0", "0", "Nominal"), 2),
        (("MUF=0.5_MUR=1.0", "MUF=1.0_MUR=1.0_PDF=247000", "Weight_MERGING=45.000"), 2),
        (("MUR0.5_MUF1", "MUR1_MUF1.5", "MUR1_MUF1_PDF261000"), 2),
        (("a", "b", "c"), 0),
    ],
)
def test_the_nominal_weight_is_found_by_name(names, nominal):
    assert choose_weight(names, 3, None)[0] == nominal


def test_jetscape_text_has_holes_weights_and_a_cross_section_in_mb(read):
    batch = read(JETSCAPE)
    assert batch.particles[0, 0].to_list() == {
        "px": 3,
        "py": 0,
        "pz": 4,
        "e": 5,
        "pid": 211,
        "role": 0,
        "prompt": False,
    }
    assert batch.particles.role.to_list() == [[0, 2], []]
    assert (batch.weight.tolist(), batch.cross_section) == ([0.25, -1.5], 2e6)
    assert read(JETSCAPE.replace("0.002", "-1")).cross_section is None


def test_pu14_partons_label_but_are_not_clustered(read):
    batch = read(PU14)
    assert batch.particles.e.to_list() == [[5], [], [1]]
    assert batch.weight.tolist() == [-0.5, 1, 1]
    assert batch.partons[0][["pid", "px", "py"]].to_list() == [
        {"pid": 2, "px": 30, "py": 6},
        {"pid": 21, "px": -30, "py": 0},
    ]


def test_pu14_from_jewel_has_centres_in_place_of_partons(read):
    batch = read("0 0 2510 0.938 2212 -1\n1 0 0 0 21 -1\n1e-6 0 0 0 111 0\n3 0 0 4 211 0\nend\n")
    assert batch.particles.pid.to_list() == [[21, 211]]
    assert batch.particles.role.to_list() == [[2, 0]]
    assert batch.partons.to_list() == [[]]


def test_pu14_may_lack_the_vertex_column(read):
    assert read("3 0 0 4 211\r\nend").particles.e.to_list() == [[5]]


@pytest.mark.parametrize("content", [JETSCAPE, PU14], ids=["jetscape", "pu14"])
@pytest.mark.parametrize("block_bytes", [7, 64, 1 << 20])
def test_a_cut_inside_an_event_is_refused(read, content, block_bytes, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    assert np.isfinite(read(content).weight).all()
    for length in range(0, content.rindex("Err" if content is JETSCAPE else "end"), 3):
        # pu14 has no footer, so a cut between events cannot be seen.
        if "end" not in content[max(length - 12, 0) : length]:
            with pytest.raises(ValueError, match="events: "):
                read(content[:length])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JETSCAPE.replace("0 211 83 5 3 0 4\n", ""), "line 2: the event is cut"),
        (JETSCAPE.replace("N_hadrons\t2", "N_hadrons\t" + "9" * 20), "line 2: the event is cut"),
        (
            JETSCAPE.replace("sigmaGen\t0.002\tsigmaErr\t0.0001", "sigmaErr sigmaGen"),
            "line 6: the line is cut",
        ),
        (JETSCAPE.replace("5 3 0 4", "nan 3 0 4"), "line 3: the momentum"),
        (JETSCAPE.replace("0 211 83", "0 21 0"), "quarks and gluons"),
        (PU14.replace("3 0 0 4", "nan 0 0 4"), "line 9: the momentum"),
        (PU14.replace("211 0\nend\n", "211 0\n"), "line 10: the event before this one is cut"),
        (PU14.replace("0 22 1", "22 1"), "line 14: .*6 columns"),
        ("low,high,count\n0,1,5\n", "not an event file"),
        ("", "empty"),
    ],
)
def test_bad_text_is_refused_with_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)
