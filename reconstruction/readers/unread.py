"""Formats that people bring and that we do not read, each with the way to one that we do."""

import re

from ..errors import InputError

_TO_HEPMC = "convert it to HepMC3 text, as the example program convert_example of HepMC3 does"
_TO_TABLE = (
    "save the histogram as CSV with the columns low, high, count and error, or give it to analyze in Python"
)
# What the start of a file looks like, its format, and what to do.
_FORMATS = (
    (
        rb"(?s).*?<LesHouchesEvents",
        "a Les Houches file",
        "it holds the partons of the hard process, not hadrons. "
        "Shower and hadronise its events first, and give the HepMC output",
    ),
    (rb"hmpb", "HepMC3's protobuf format", _TO_HEPMC),
    (rb"\s*E\s+\d+\s+\d+\s*\n\s*-?\d+(\s+-?\d+){5}\s+[-+.\d]", "HEPEVT text", _TO_HEPMC),
    (
        rb"(?s).{0,400}HepMC::IO_(Extended)?Ascii-START",
        "HepMC's oldest text format",
        "read it with HepMC 2.04, and write it with IO_GenEvent",
    ),
    (
        rb"(?s).{0,200}(MCFio|Std[Hh]ep|StdHep)",
        "a STDHEP file",
        "run DelphesSTDHEP on it with all particles kept, and give the ROOT output",
    ),
    (
        rb"\s*(#!OSCAR|OSC199)",
        "an OSCAR particle list",
        "have SMASH write HepMC, or write the particles as pu14 text",
    ),
    (
        rb"(?s)PK\x03\x04.{0,4000}(\[Content_Types\]\.xml|opendocument\.spreadsheet|xl/)",
        "a spreadsheet",
        "save the sheet as CSV in UTF-8",
    ),
    (rb"\xd0\xcf\x11\xe0", "a spreadsheet", "save the sheet as CSV in UTF-8"),
    (rb"\x89HDF", "an HDF5 file", "for YODA's, run yodacnv FILE.h5 FILE.yoda; or else " + _TO_TABLE),
    (rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\0]{0,200}\.npy", "a NumPy file", _TO_TABLE),
    (
        rb"\x80[\x04\x05]\x95|\x80[\x02\x03][c}\]]",
        "a pickle, which could run code and is never opened",
        _TO_TABLE,
    ),
    (rb"PAR1", "a Parquet file", "write its jets to a ROOT tree with uproot"),
    (rb"(?s).{0,400}<aida\b", "an AIDA file", "convert it with aida2yoda of YODA 1"),
    (
        rb"(?s).{0,400}# BEGIN (HISTO1D|HISTOGRAM) ",
        "YODA's flat format",
        "give the .yoda file, or convert it with flat2yoda",
    ),
)


def refuse_unread_format(content: bytes) -> None:
    """Raise InputError if a file that starts so is of such a format."""
    for start, name, advice in _FORMATS:
        if re.match(start, content[:10_000]):
            raise InputError(f"it is {name}: {advice}")
