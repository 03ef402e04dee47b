"""What a file holds, and a map to start from."""

import json
import re
import textwrap
from collections.abc import Iterator

from ..errors import InputError
from ..locations import Location, as_location, open_root
from .layouts import LAYOUTS, layout_map
from .storage import Branch, entry_ranges, is_parquet, listing, tree_names

WIDTH = 110
# Longer lists are cut, after the branches that speak of jets.
MOST_NAMES = 150
WEIGHT_NAME = re.compile(r"(gen|mc|event|evt|mcevent|total)?_?weights?", re.IGNORECASE)

# What each column is often called, in lower case and without signs, the likeliest first.
_JET = r"(?:signal|reco|ak\d*)?(?:jets?|jt)?"
_USUAL_NAMES = {
    **{name: [f"{_JET}{name}", f"{name}jet"] for name in ("pt", "eta", "phi", "zg")},
    "mass": [f"{_JET}m(ass)?"],
    "multiplicity": [
        f"{_JET}(mult(iplicity)?|nconst(ituents)?|nparticles|n)",
        f"{_JET}(ntr(ac)?ks?|ncharged|nch|chm)",
    ],
    "event": ["(event|evt)(id|number|no)?"],
    "weight": [WEIGHT_NAME.pattern, "w"],
    "label": [f"{_JET}(parton)?(flav(ou?r)?|pdgid|label|id)"],
    **{f"photon_{name}": [f"(photon|pho|gamma){name}"] for name in ("pt", "eta", "phi")},
    **{
        f"constituent_{name}": [f"{_JET}(c|const(ituents?)?|trk|track){name}"]
        for name in ("pt", "eta", "phi")
    },
}


def _guessed(location: Location, tree: str) -> dict[str, str]:
    names = {
        re.sub(r"[\W_]", "", name).lower(): name for name in map(_short, reversed(listing(location, tree)[1]))
    }
    found: dict[str, str] = {}
    for column, patterns in _USUAL_NAMES.items():
        for pattern in patterns:
            for name in (name for key, name in reversed(names.items()) if re.fullmatch(pattern, key)):
                found.setdefault(column, name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`")
    return found


def _short(path: str) -> str:
    return path.rpartition("/")[2]


def _first_weight(location: Location, tree: str, columns: dict[str, str]) -> dict[str, str]:
    """Of a list of weights of one length, the first."""
    paths = [path for path in listing(location, tree)[1] if _short(path) == columns.get("weight")]
    for _, arrays in entry_ranges(location, tree, {"weight": Branch(tree, paths[0])}) if paths else ():
        weights = arrays["weight"][:100]
        if weights.ndim == 2 and len(set(map(len, weights))) == 1:
            return columns | {"weight": f"{columns['weight']}[0]"}
        break
    return columns


def _proposal(location: Location, trees: list[str]) -> Iterator[str]:
    for name in LAYOUTS:
        if ready := layout_map(location, name):
            yield f'# This is the ready map {name}: layout = "{name}" stands for all of the table.'
            stated = ready.model_dump(exclude_defaults=True)
            break
    else:
        tree, columns = max(
            ((tree, _guessed(location, tree)) for tree in trees), key=lambda pair: len(pair[1])
        )
        yield "# A guess from the names. Check every line, and add what is missing."
        stated = {"tree": tree} | _first_weight(location, tree, columns)
    yield "[branches]"
    yield from (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in stated.items())


def _commented(heading: str, names: list[str]) -> Iterator[str]:
    shown = (
        sorted(names, key=lambda name: "jet" not in name.lower())[:MOST_NAMES]
        if len(names) > MOST_NAMES
        else names
    )
    more = [f"and {len(names) - len(shown):,} more"] * (len(shown) < len(names))
    for text, indent in ((heading, "# "), (", ".join(shown + more), "#     ")):
        printable = "".join(letter if letter.isprintable() else "?" for letter in text)
        yield from textwrap.wrap(
            printable, WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False
        )


def inspect_file(path: Location) -> str:
    """The trees, branches and histograms of a ROOT or Parquet file as comments, and then a map, as TOML."""
    location = as_location(path)
    lines: list[str] = []
    trees = tree_names(location)
    for tree in trees:
        entries, paths = listing(location, tree)
        lines += _commented(f"The tree {tree} has {entries:,} entries", list(map(_short, paths)))
    if not is_parquet(location):
        with open_root(location) as file:
            others = file.classnames(
                cycle=False, filter_classname=["TH[123]*", "TProfile*", "TGraph*", "T*List"]
            )
        if others:
            lines += _commented("Histograms and lists", [f"{name} ({kind})" for name, kind in others.items()])
    if not lines:
        raise InputError(f"{location}: holds no tree and no histogram")
    return "\n".join([*lines, *(["", *_proposal(location, trees)] if trees else [])])
