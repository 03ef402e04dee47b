"""What a paper that uses some results should cite."""

from __future__ import annotations

from ..results import Results


def citations(results: Results) -> dict[str, str]:
    """The arXiv number of each method and program behind these results, and what it is cited for."""
    infos = [record["info"] for record in results.provenance.inputs.values() if "info" in record]
    sources = [info.get("source", {}) for info in infos]
    estimators = {name for result in results.results for name in result.estimators}
    subtracted = any(info.get("settings", {}).get("subtraction") for info in infos)
    candidates = [
        ("2204.00641", "Ying, Brewer, Chen and Lee: topics and their substructure in pp and PbPb", True),
        ("1802.00008", "Jet topics, and the anchor-bin estimator", True),
        (
            "2205.04459",
            "The ideas of the ratio-fit and roc-fit estimators",
            estimators & {"ratio-fit", "roc-fit"},
        ),
        ("1809.01140", "A classifier's output as the observable", "classifier" in results.axes),
        ("1202.3665", "emcee, which samples the skew-normal fit", "skew-normal" in estimators),
        ("2203.11601", "Pythia 8.3", any(source.get("generator") for source in sources)),
        (
            "hep-ph/0506189",
            "Lokhtin and Snigirev: the model of energy loss",
            any(source.get("medium") for source in sources),
        ),
        ("1111.6097", "FastJet", infos),
        ("0802.1189", "The anti-kt algorithm", infos),
        ("0707.1378", "Subtraction of ρ times area", subtracted),
        ("1403.3108", "Constituent subtraction", subtracted),
        ("1402.2657", "Soft drop", {"zg", "rg"} & set(results.axes)),
    ]
    return {number: purpose for number, purpose, used in candidates if used}
