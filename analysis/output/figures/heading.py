"""What a figure says above its panels of the collisions and the jets."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import rcParams

from ...results.names import Names, centrality_class
from ...results.records import Description, Entry
from .text import plain

_COMMANDS = re.compile(r"\\mathrm|[$_{}]|(?<=\\[a-z])[a-z]+|\\")


def _common(values: Iterable[Any]) -> Any:
    """The value that all have, or None."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _sources(systems: Sequence[Description]) -> str:
    """Pythia 8 is not named again beside Pythia 8 with a medium."""
    parts = {one.source: set(one.source.split(" + ")) for one in systems if one.source}
    return " and ".join(
        name for name, own in parts.items() if not any(own < other for other in parts.values())
    )


def conditions(shown: Sequence[tuple[Names, Entry]], title: str, letters: int) -> list[str]:
    """Lines with all that is known and common to these entries, and that the title does not say."""
    own = [names.system(entry.system) for names, entry in shown]
    systems = own + [names.system(entry.baseline) for names, entry in shown if hasattr(entry, "baseline")]
    collisions, jets = [plain(_sources(systems), letters)], []
    if sqrt_s := _common(one.sqrt_s for one in systems):
        of_nuclei = any(one.centrality or one.collision not in (None, "pp") for one in systems)
        energy = f"{sqrt_s / 1000:g} TeV" if sqrt_s >= 1000 else f"{sqrt_s:g} GeV"
        # The experiments' fonts have no radical that mathtext can stretch.
        root = "√$s" if rcParams["mathtext.fontset"] == "custom" else r"$\sqrt{s}"
        collisions.append(root + r"_\mathrm{NN}" * of_nuclei + f"$ = {energy}")
    centrality = centrality_class(_common(one.centrality for one in own))
    if centrality not in title.replace("-", "–"):
        collisions.append(f"centrality {centrality}")
    if radius := _common(one.radius for one in systems):
        kind = "charged anti" if all(one.charged for one in systems) else "anti"
        jets.append(rf"{kind}-$k_t$ $R$ = {radius:g}")
    if pt := _common(entry.pt for _, entry in shown):
        jets.append(
            rf"{pt[0]:g} < $p_\mathrm{{T}}$ < {pt[1]:g} GeV"
            if pt[1] < 1e9
            else rf"$p_\mathrm{{T}}$ > {pt[0]:g} GeV"
        )
    if eta_max := _common(one.eta_max for one in systems):
        eta_min = _common(one.eta_min for one in systems)
        jets.append((f"{eta_min:g} < " if eta_min else "") + rf"$|\eta|$ < {eta_max:g}")
    lines = _filled([*collisions, *jets], letters)
    if len(lines) > 1:
        lines = [*_filled(collisions, letters), *_filled(jets, letters)]
    return [
        re.sub(r"^(data|simulation|hybrid|centrality|charged|anti)", lambda word: word[0].title(), line)
        for line in lines
    ]


def _filled(parts: Sequence[str], letters: int) -> list[str]:
    lines: list[str] = []
    for part in filter(None, parts):
        if lines and len(_COMMANDS.sub("", f"{lines[-1]}, {part}")) <= letters:
            lines[-1] += f", {part}"
        else:
            lines.append(part)
    return lines
