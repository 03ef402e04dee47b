"""Which generated samples a study and its variations need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jettopics.generation import Process
from jettopics.reconstruction import JetSettings
from jettopics.reconstruction.errors import InputError

from ..inputs.cuts import RECUTS, envelope
from ..study.model import Study, System, slug
from .production import Order
from .recipe import Recipe, check_threshold

Background = Literal["none", "embedded"]

# CPU-seconds and bytes per selected jet, rounded from docs/performance.md.
SECONDS_IN_VACUUM, SECONDS_IN_MEDIUM, SECONDS_TO_EMBED = 0.002, 0.009, 0.035
BYTES_PER_JET = 1100


@dataclass(frozen=True)
class Need:
    """A place for a sample in a study: `role` is a, b or third, and the nominal study has no `variation`."""

    variation: str | None
    system: str
    background: Background
    role: str


def backgrounds(study: Study, system: System) -> tuple[Background, ...]:
    return ("none", "embedded") if study.embedding and system.generated else ("none",)


def _needs(variation: str | None, study: Study) -> Iterator[tuple[Need, Recipe, int]]:
    """Each generated sample of one study, with the cuts that it is analysed with and its size."""
    for name, system in study.systems.items():
        if not system.generated:
            continue
        gamma_jets, dijets = system.jets or study.jets
        roles: dict[str, tuple[str, Process, int]] = {
            "a": ("gamma-jet", "gamma-jet", gamma_jets),
            "b": ("dijet", "dijet", dijets),
        }
        if system.forward_eta:
            roles["third"] = ("forward dijet", "dijet", dijets)
        for background in backgrounds(study, system):
            for role, (title, process, jets) in roles.items():
                recipe = Recipe(
                    stream=f"{name} {title}",
                    seed=study.seed,
                    process=process,
                    generator=study.generator,
                    medium=system.medium,
                    selection=generated_selection(study, name, background, role),
                    embedding=study.embedding if background == "embedded" else None,
                )
                check_threshold(recipe.generator, recipe.selection)
                yield Need(variation, name, background, role), recipe, jets


def generated_selection(study: Study, system: str, background: Background, role: str) -> JetSettings:
    cuts = study.cuts
    if role == "third" and (forward := study.systems[system].forward_eta):
        cuts |= {"eta_min": forward[0], "eta_max": forward[1]}
    if background == "embedded" and study.embedding:
        threshold = {"charged_pt_min": study.analysis.charged_pt_min}
        cuts |= {"subtraction": study.embedding.subtraction.model_copy(update=threshold)}
    return JetSettings(**cuts)


def plan(studies: Mapping[str | None, Study], folder: Path) -> tuple[dict[str, Order], dict[Need, str]]:
    """The orders by the names of their ntuples, and the name that meets each need.

    Needs that differ only in cuts on stored columns share one order, whose window covers them all.
    `studies` starts with the nominal one, whose cuts decide which jets count towards the sample's size.
    """
    groups: dict[str, list[tuple[Need, Recipe, int]]] = defaultdict(list)
    for variation, study in studies.items():
        for need, recipe, jets in _needs(variation, study):
            groups[f"{jets} {recipe.model_dump_json(exclude={'selection': set(RECUTS)})}"].append(
                (need, recipe, jets)
            )
    orders: dict[str, Order] = {}
    names: dict[Need, str] = {}
    for members in groups.values():
        first, recipe, jets = members[0]
        reaches = [
            cuts.model_copy(update={"pt": studies[need.variation].detector.reach(*cuts.pt)})
            for need, cuts in ((need, member.selection) for need, member, _ in members)
        ]
        wide = recipe.model_copy(update={"selection": envelope([recipe.selection, *reaches])})
        extras = [first.background] * (first.background != "none") + [first.variation or ""]
        title = " ".join([recipe.stream, *extras]).strip()
        name = slug(title)
        if name in orders:
            raise InputError(f"two samples would both be called {name}; rename a system or a variation")
        orders[name] = Order(
            title, wide, folder / f"{slug(recipe.stream)}_{wide.key()}", recipe.selection, jets
        )
        names |= {need: name for need, _, _ in members}
    return orders, names


def cost(orders: list[Order]) -> str:
    """A rough forecast of what the orders take from scratch."""
    jets = sum(order.jets or 0 for order in orders)
    seconds = sum(
        (order.jets or 0)
        * (
            (SECONDS_IN_MEDIUM if order.recipe.medium else SECONDS_IN_VACUUM)
            + SECONDS_TO_EMBED * bool(order.recipe.embedding)
        )
        for order in orders
    )
    time = f"{seconds / 3600:.1f} CPU-hours" if seconds > 3600 else f"{max(seconds / 60, 1):.0f} CPU-minutes"
    return (
        f"{jets:,} jets in {len(orders)} samples take roughly {time} and {jets * BYTES_PER_JET / 1e9:.2g} GB "
        "of disk from scratch. An interrupted run carries on where it stopped."
    )
