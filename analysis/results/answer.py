"""The answer in a few plain sentences, and the remarks that a reader can act on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jettopics.topics import Quantity

from .grouping import grouped
from .names import Names
from .outlook import more_jets_help
from .records import Raa, Refusal, Result, Results
from .wording import has_own_reason, interval, measured, percent, verdict

# More would no longer be a few sentences.
MOST_SYSTEMS = 4
# Nearer to 1 than this many errors, a ratio shows no difference.
SIGNIFICANT = 2
# What a status means for those who would quote the numbers; each is followed by names.
WARNINGS = {
    "upper-limit": "Quote only the ranges for {}: the samples show no region with just one kind of jet.",
    "unreliable": "Do not quote {} before you have dealt with the cause below.",
}


def headline_results(results: Results) -> list[Result | Refusal]:
    """For each system, its first untreated result that has topics."""
    by_system = grouped(results.results, lambda one: one.system)
    return [min(own, key=lambda one: (one.status == "refused", len(one.treatment))) for own in by_system]


def sentences(results: Results) -> list[str]:
    """What share of each sample is quark-like, how much more gluon jets are suppressed, and what can be quoted."""
    names, headlines = Names(results), headline_results(results)[:MOST_SYSTEMS]
    ratios = [raa for one in headlines for raa in results.raa if raa.key[:-1] == one.key[:-1] and raa.topics]
    return [
        *(_shares(one, names) for one in headlines),
        *(_suppression(raa, names) for raa in ratios),
        *_quoting(results, [*headlines, *ratios], names),
    ]


def _place(result: Result | Refusal, names: Names) -> str:
    """Such as "In pp", where the system has a name and not only a kind."""
    if result.system in names.unnamed:
        return "In these jets"
    return f"In {names.entry(result)}"


def _shares(result: Result | Refusal, names: Names) -> str:
    if isinstance(result, Refusal):
        return f"{_place(result, names)}, there is no answer: {names.in_words(result.reason, result).rstrip('.')}."
    a, b = names.samples(result).values()
    shares = [
        percent(one, as_range=result.status == "upper-limit")
        for one in (result.fraction_a, result.fraction_b)
    ]
    caveat = ", as the study states" * (result.method == "given")
    caveat += ", before any correction for the detector" * (
        result.level == "detector" and names.system(result.system).source != "simulation"
    )
    return (
        f"{_place(result, names)}, quark-like jets are {shares[0]} of the {a} sample "
        f"and {shares[1]} of the {b} sample{caveat}."
    )


def _suppression(raa: Raa, names: Names) -> str:
    assert raa.topics
    ratio, quark, gluon = raa.topics.ratio, raa.topics.quark, raa.topics.gluon

    def shown(number: Quantity) -> str:
        return interval(number) if raa.status == "upper-limit" else measured(number, decimals=2)

    reach = ratio.high - ratio.value if ratio.value < 1 else ratio.value - ratio.low
    if abs(1 - ratio.value) < SIGNIFICANT * reach or not ratio.value:
        finding = "gluon-like and quark-like jets are not seen to be suppressed differently"
    elif ratio.value < 1:
        finding = f"gluon-like jets are suppressed {1 / ratio.value:.1f} times as much as quark-like ones"
    else:
        finding = "gluon-like jets are suppressed less than quark-like ones"
    numbers = (
        f"their R_AA is {shown(gluon)} against {shown(quark)}, a ratio of {shown(ratio)}"
        if quark and gluon
        else f"the ratio of their R_AA is {shown(ratio)}"
    )
    place = names.entry(raa, with_baseline=False)
    return f"In {place}, compared with {names.system(raa.baseline).name}, {finding}: {numbers}."


def _quoting(results: Results, told: Sequence[Result | Refusal | Raa], names: Names) -> Iterator[str]:
    answers = [one for one in told if one.status != "refused"]
    for status, warning in WARNINGS.items():
        if own := [one for one in answers if one.status == status]:
            listed = [
                f"the R_AA of {names.entry(one)}" if isinstance(one, Raa) else names.entry(one) for one in own
            ]
            yield warning.format("these numbers" if len(own) == len(answers) else " and ".join(listed))
    if sound := [one for one in answers if one.status == "ok"]:
        yield f"{'These' if len(sound) == len(answers) else 'The other'} numbers can be quoted."
    others = [one for one in (*results.results, *results.raa) if not any(one is other for other in told)]
    if doubtful := sum(one.status != "ok" for one in others):
        yield f"Of the further results below, {doubtful} cannot simply be quoted; see their status."


def remarks(results: Results) -> dict[str, list[str]]:
    """Each reason and note once, with the entries that it is about. The list is empty if that is all results."""
    names, about = Names(results), defaultdict(list)
    for result in results.results:
        for remark in (verdict(result), *result.notes) if result.reason else result.notes:
            about[names.in_words(remark, result)].append(names.entry(result))
    for result in headline_results(results):
        if result.outlook and more_jets_help(result):
            about[names.in_words(result.outlook, result)].append(names.entry(result))
    for kind, comparisons in (("modification", results.modification), ("R_AA", results.raa)):
        for entry in comparisons:
            for remark in [verdict(entry)] * has_own_reason(entry, results) + list(entry.notes):
                about[names.in_words(remark, entry)].append(f"{kind} of {names.entry(entry)}")
    everything = [names.entry(one) for one in results.results]
    return {remark: [] if own == everything else own for remark, own in about.items()}
