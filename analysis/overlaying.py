"""Results of several studies, and tables from elsewhere, in one figure."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.errors import InputError, located

from .histograms.binning import gaps_between
from .histograms.objects import plottable_table
from .histograms.sources import read_as_written, split_source
from .histograms.table import FileBins, absolute_errors
from .output.curves import PT_TITLE, RATIO_TITLE, CurveSet, curve_sets
from .output.figures.catalogue import drawn
from .output.figures.drawing import FORMATS
from .results.names import Names, pt_window
from .results.records import Results, load_results
from .runtime.folder import RESULTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .output.figures.overlays import Layer, Reference


class OverlayKind(NamedTuple):
    """What can be overlaid: its title, the kinds of its sets of curves, and its curves with their names.

    Attributes:
        is_per_observable: Whether it is binned in an observable, and not in pT.
        y_title: In place of that of its sets.
    """

    title: str
    kinds: tuple[str, ...]
    curves: dict[str, str]
    is_per_observable: bool = False
    y_title: str | None = None


_TOPICS = {"quark_like": "quark-like", "gluon_like": "gluon-like"}
QUANTITIES = {
    "topics": OverlayKind("Topics", ("substructure", "topics"), _TOPICS, is_per_observable=True),
    "modification": OverlayKind("Modification", ("modification",), _TOPICS, is_per_observable=True),
    "fractions": OverlayKind(
        "Quark-like fractions", ("fractions against pT",), {"fraction_a": "a", "fraction_b": "b"}
    ),
    "raa": OverlayKind(
        "Suppression",
        ("R_AA",),
        {"topics.quark": "quark-like", "topics.gluon": "gluon-like", "all": "all jets"},
    ),
    "ratio": OverlayKind(
        "Suppression of gluon-like over quark-like jets", ("R_AA",), {"topics.ratio": ""}, y_title=RATIO_TITLE
    ),
}
ENDINGS = {"svg": {"metadata": {"Date": None}}, **FORMATS}


def overlay(
    quantity: str,
    sources: Mapping[str, Any] | Sequence[Any] | Results | Path,
    out: str | Path | None = None,
    *,
    observable: str | None = None,
    pt: tuple[float, float] | None = None,
    ax: Any = None,
    style: str | None = None,
    label: str | None = None,
    overwrite: bool = False,
) -> Figure:
    """Draw one quantity of several results in one panel, and return the figure.

    Args:
        quantity: "topics", "modification", "fractions", "raa", or "ratio" for gluon over quark R_AA.
        sources: By their names in the legend; or as a list, in which a text may start with `NAME=`. Each is
            `Results`, an output folder, `FOLDER:SYSTEM`, a table as `FILE` or `FILE:NAME`, or a histogram object.
            All systems of a study are drawn, without smearing or embedding; `Results.select` chooses others.
        out: A file for the figure: .pdf, .png or .svg.
        observable: That of the topics or their modification; by default, the separating one. For the other
            quantities it chooses among the separating ones.
        pt: The bin of jet pT, for the studies that have several.
        ax: As in the functions of the other figures. So are `style` and `label`.
        overwrite: Replace a file `out` that has another content.
    """
    from .output.figures.overlays import MOST_RESULTS, draw_layers

    if not (shown := QUANTITIES.get(quantity.lower().replace("_", ""))):
        raise InputError(f"{quantity!r} cannot be overlaid; there are {', '.join(QUANTITIES)}")
    if isinstance(sources, str | Path | Results):
        sources = [sources]
    layers: list[Layer] = []
    references = []
    named = list(sources.items() if isinstance(sources, Mapping) else map(_named, sources))
    studies = [_results(source) for _, source in named]
    for (name, source), loaded in zip(named, studies, strict=True):
        if loaded:
            if not name and isinstance(source, str | Path) and sum(map(bool, studies)) > 1:
                name = Path(str(source).removesuffix(RESULTS)).name
            with located(source if isinstance(source, str | Path) else name or "the results"):
                layers += _layers(name, _selected(*loaded, pt), shown, observable)
        else:
            references.append(_reference(name, source))
    if not 0 < len(layers) <= MOST_RESULTS:
        raise InputError(
            f"a figure takes 1 to {MOST_RESULTS} results of jettopics, and these are {len(layers)}; "
            "FOLDER:SYSTEM and a bin of pT choose among those of a study"
        )
    if len(variables := {layer.found.variable for layer in layers}) > 1:
        raise InputError(f"the results are of {' and '.join(sorted(variables))}; name one observable")
    layers = _told_apart(layers)
    y_title = shown.y_title or layers[0].found.titles[1]
    systems = {
        layer.names.entry(layer.found.entries[0], with_pt=False, with_observable=False) for layer in layers
    }
    title = f"{shown.title}, {systems.pop()}" if len(systems) == 1 else shown.title
    figure = drawn(
        lambda page: draw_layers(page, title, y_title, layers, references), layers[0].names, style, ax, label
    )
    if out:
        _save(figure, Path(out), overwrite)
    return figure


def _told_apart(layers: list[Layer]) -> list[Layer]:
    """With the radius and the pT window in their names where those differ, and numbered if that is not enough."""
    for describe in (_radius, _window):
        if len({describe(layer) for layer in layers}) > 1:
            layers = [
                one if describe(one) in one.name else one._replace(name=f"{one.name}, {describe(one)}")
                for one in layers
            ]
    if len({layer.name for layer in layers}) == len(layers):
        return layers
    return [layer._replace(name=f"{layer.name} ({at})") for at, layer in enumerate(layers, 1)]


def _radius(layer: Layer) -> str:
    radius = layer.names.system(layer.found.entries[0].system).radius
    return f"R = {radius:g}" if radius else ""


def _window(layer: Layer) -> str:
    pt = layer.found.entries[0].pt
    return pt_window(pt) if pt and layer.found.titles[0] != PT_TITLE else ""


def _named(source: Any) -> tuple[str, Any]:
    if isinstance(source, str) and "=" in source and not split_source(source)[0].exists():
        name, _, source = source.partition("=")
        return name, source
    return "", source


def _results(source: Any) -> tuple[Results, str | None] | None:
    """Those that the source stands for, and the system that it names; unless it is a table."""
    if isinstance(source, str | Path):
        path, _, system = (source, "", None) if Path(source).exists() else str(source).partition(":")
        return (
            (load_results(path), system or None)
            if Path(path).is_dir() or Path(path).name == RESULTS
            else None
        )
    return (source, None) if isinstance(source, Results) else None


def _selected(results: Results, system: str | None, pt: tuple[float, float] | None) -> Results:
    has_bins = len({one.pt for one in results.results}) > 1
    try:
        return results.select(system, **{"pt": pt} if pt and has_bins else {})
    except KeyError as error:
        raise InputError(error.args[0]) from error


def _sets(results: Results, shown: OverlayKind, observable: str | None) -> Iterator[CurveSet]:
    """One for each entry, or each series of them against pT."""
    sets = [one for one in curve_sets(results, lone_fractions=True) if one.curves.keys() & shown.curves]
    wanted = observable.casefold() if observable else None
    taken = set()
    for found in (one for kind in shown.kinds for one in sets if one.kind == kind):
        separating = found.entries[0].observable.casefold()
        own = found.variable.casefold() if shown.is_per_observable else separating
        if own == (wanted or separating) and found.group not in taken:
            taken.add(found.group)
            yield found
    if not taken:
        others = dict.fromkeys(
            one.variable if shown.is_per_observable else one.entries[0].observable
            for one in sets
            if one.kind in shown.kinds
        )
        hint = f", only of {', '.join(others)}" if others else "; against pT, the window of pT must be known"
        raise InputError(f"it has no {shown.title.lower()}{f' of {observable}' * bool(observable)}{hint}")


def _layers(name: str, results: Results, shown: OverlayKind, observable: str | None) -> Iterator[Layer]:
    from .output.figures.overlays import Layer

    names, sets = Names(results), list(_sets(results, shown, observable))
    for found in sets:
        if found.y_title:
            raise InputError(f"{found.variable} has two axes, so it cannot be overlaid")
        first = found.entries[0]
        own, samples = names.entry(first, with_pt=len(found.entries) == 1), names.samples(first)
        parts = (
            [name, own]
            if len(sets) > 1
            else [name or ", ".join(filter(None, [own, names.system(first.system).source]))]
        )
        curves = {key: samples.get(words, words) for key, words in shown.curves.items()}
        yield Layer(", ".join(filter(None, parts)), names, found, curves)


def _reference(name: str, source: Any) -> Reference:
    from .output.figures.overlays import Reference

    if isinstance(source, str | Path):
        path, inner = split_source(source)
        name, table = name or inner or path.stem, read_as_written(source, any_curve=True)
    elif hasattr(source, "axes"):
        table = plottable_table(source)
    else:
        raise InputError(f"a {type(source).__name__} is neither results, a table's file nor a histogram")
    with located(source if isinstance(source, str | Path) else name or "a histogram"):
        if not isinstance(table, FileBins):
            raise InputError("it has several axes, and a curve has one")
        errors = np.nan_to_num(
            absolute_errors(table, table.declared.errors) if table.errors is not None else 0 * table.values
        )
        rows = np.array([table.low, table.high, table.values, errors])
        if not (rows := rows[:, np.isfinite(rows).all(axis=0)]).size:
            raise InputError("it holds no numbers")
        low, high, values, errors = rows[:, np.argsort(rows[0], kind="stable")]
        if not np.array_equal(low, high):
            gaps_between(low, high)
    return Reference(name or "Reference", low, high, values, errors)


def _save(figure: Figure, path: Path, overwrite: bool) -> None:
    if (ending := path.suffix.lower()[1:]) not in ENDINGS:
        raise InputError(f"{path}: a figure's name ends in .pdf, .png or .svg")
    figure.savefig(picture := io.BytesIO(), format=ending, **ENDINGS[ending])
    if path.exists() and not overwrite and path.read_bytes() != picture.getvalue():
        raise FileExistsError(
            f"{path}: it holds something else; choose another name, or set overwrite (--overwrite)"
        )
    with atomic_path(path) as scratch:
        scratch.write_bytes(picture.getvalue())
