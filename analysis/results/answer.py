"""The answer in a few plain sentences, and the remarks that a reader can act on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jettopics.topics import Quantity

from .grouping import grouped
from .names import Names
from .outlook import effective_jets, more_jets_help
from .records import Raa, Refusal, Result, Results
from .wording import has_own_reason, interval, measured, percent, verdict

# More would no longer be a few sentences.
MOST_SYSTEMS = 4
# Nearer to 1 than this many errors, a ratio shows no difference.
SIGNIFICANT = 2


def headline_results(results: Results) -> list[Result | Refusal]:
    """For each system, its first untreated result that has topics."""
    by_system = grouped(results.results, lambda one: one.system)
    return [min(own, key=lambda one: (one.status == "refused", len(one.treatment))) for own in by_system]


def sentences(results: Results) -> list[str]:
    """What share of each sample is quark-like, how much more gluon jets are suppressed, and what can be quoted."""
    names, headlines = Names(results), headline_results(results)[:MOST_SYSTEMS]
    ratios = [raa for one in headlines for raa in results.raa if raa.place == one.place and raa.topics]
    return [
        *(_shares(one, names) for one in headlines),
        *(_suppression(raa, names) for raa in ratios),
        *_quoting(results, [*headlines, *ratios]),
    ]


def _placed(sentence: str, result: Result | Refusal, names: Names) -> str:
    """With "In pp," before it, where the system has a name."""
    if result.system in names.unnamed and not result.treatment:
        return sentence[0].upper() + sentence[1:]
    return f"In {names.entry(result)}, {sentence}"


def _shares(result: Result | Refusal, names: Names) -> str:
    if isinstance(result, Refusal):
        return _placed(
            f"there is no answer: {names.in_words(result.reason, result).rstrip('.')}.", result, names
        )
    if result.status == "unreliable":
        return _placed(
            "the fractions are unreliable. Do not quote them before you have dealt with the cause below.",
            result,
            names,
        )
    a, b = names.samples(result).values()
    shares = [
        percent(one, as_range=result.status == "upper-limit")
        for one in (result.fraction_a, result.fraction_b)
    ]
    said = f"quark-like jets are {shares[0]} of the {a} sample and {shares[1]} of the {b} sample"
    if result.method == "given":
        said += ", as the study states"
    if names.system(result.system).is_uncorrected:
        said += ", before any correction for the detector"
    return _placed(f"{said}.", result, names)


def _suppression(raa: Raa, names: Names) -> str:
    assert raa.topics
    ratio, quark, gluon = raa.topics.ratio, raa.topics.quark, raa.topics.gluon

    place, baseline = names.entry(raa, with_baseline=False), names.system(raa.baseline).name
    if raa.status == "unreliable":
        return f"In {place}, the suppression compared with {baseline} is unreliable, and must not be quoted."

    def shown(number: Quantity) -> str:
        return interval(number) if raa.status == "upper-limit" else measured(number, decimals=2)

    reach = ratio.high - ratio.value if ratio.value < 1 else ratio.value - ratio.low
    if abs(1 - ratio.value) < SIGNIFICANT * reach:
        finding = "gluon-like jets are not seen to be suppressed differently from quark-like ones"
    else:
        finding = (
            f"gluon-like jets are {'more' if ratio.value < 1 else 'less'} suppressed than quark-like ones"
        )
    both = f" ({shown(gluon)} against {shown(quark)})" if quark and gluon else ""
    return (
        f"In {place}, compared with {baseline}, {finding}: their R_AA is {shown(ratio)} times as large{both}."
    )


def _quoting(results: Results, told: Sequence[Result | Refusal | Raa]) -> Iterator[str]:
    statuses = [one.status for one in told if one.status in ("ok", "upper-limit")]
    if "upper-limit" in statuses:
        yield "Where a range is given, quote all of it: the samples show no region with just one kind of jet."
    if "ok" in statuses:
        yield f"{'The numbers with errors' if 'upper-limit' in statuses else 'These numbers'} can be quoted."
    others = [one for one in (*results.results, *results.raa) if not any(one is other for other in told)]
    if doubtful := sum(one.status != "ok" for one in others):
        yield f"Of the further results below, {doubtful} cannot simply be quoted; see their status."


def remarks(results: Results) -> dict[str, list[str]]:
    """Each reason and note once, with the entries that it is about. The list is empty if that is all results."""
    names, headlines, about = Names(results), headline_results(results), defaultdict(list)
    answered = [one for one in headlines[:MOST_SYSTEMS] if isinstance(one, Refusal)]
    for result in results.results:
        is_news = result.reason and not any(result is one for one in answered)
        for remark in (verdict(result), *result.notes) if is_news else result.notes:
            about[names.in_words(remark, result)].append(names.entry(result))
    for result in headlines:
        if result.outlook and effective_jets(result) and more_jets_help(result):
            about[names.in_words(result.outlook, result)].append(names.entry(result))
    for kind, comparisons in (("modification", results.modification), ("R_AA", results.raa)):
        for entry in comparisons:
            for remark in [verdict(entry)] * has_own_reason(entry, results) + list(entry.notes):
                about[names.in_words(remark, entry)].append(f"{kind} of {names.entry(entry)}")
    everything = [names.entry(one) for one in results.results]
    return {remark: [] if own == everything else own for remark, own in about.items()}
