"""The papers behind the methods that a study used."""

from ..results.records import Results


def citations(results: Results) -> list[tuple[str, str]]:
    """Each arXiv number, with what it is cited for."""
    records = [one["info"] for one in results.provenance.inputs.values() if "info" in one]
    generators, media = (
        [one["source"][part] for one in records if one["source"].get(part)]
        for part in ("generator", "medium")
    )
    models = {medium.get("model", "pyquen") for medium in media}
    subtracts = any(one["settings"].get("subtraction") for one in records)
    estimators = {name for result in results.results for name in result.estimators}
    # A baseline's anchors come from a classifier too, unless it is corrected for the detector.
    anchors_others = any(result.independent for result in results.results) and not results.corrections
    papers = [
        ("2204.00641", "Ying, Brewer, Chen and Lee: topics and their substructure in pp and PbPb", True),
        ("1802.00008", "Jet topics, and the anchor-bin estimator", True),
        (
            "2205.04459",
            "The ideas of the ratio-fit and roc-fit estimators",
            estimators & {"ratio-fit", "roc-fit"},
        ),
        (
            "1809.01140",
            "A classifier's output as the observable",
            "classifier" in results.axes or anchors_others,
        ),
        ("1202.3665", "emcee, which samples the skew-normal fit", "skew-normal" in estimators),
        ("2203.11601", "Pythia 8.3", generators),
        ("hep-ph/0506189", "Lokhtin and Snigirev: the model of energy loss", "pyquen" in models),
        ("1405.3864", "The hybrid strong/weak coupling model", "hybrid" in models),
        ("1609.05842", "Its wake", "hybrid" in models),
        (
            "0902.4154",
            "The nuclear parton densities EPS09",
            any(one.get("nuclear_pdf") == "eps09" for one in generators),
        ),
        (
            "1105.1160",
            "Iterative Bayes with its errors",
            any(one.method == "bayes" for one in results.corrections),
        ),
        ("1111.6097", "FastJet", records),
        ("0802.1189", "The anti-kt algorithm", records),
        ("0707.1378", "Subtraction of ρ times area", subtracts),
        ("1403.3108", "Constituent subtraction", subtracts),
        ("1402.2657", "Soft drop", results.axes.keys() & {"zg", "rg"}),
        ("2201.07800", "The energy-energy correlator", "eec" in results.axes),
        ("1807.04758", "The Lund plane", "lund" in results.axes),
    ]
    return [(number, purpose) for number, purpose, is_used in papers if is_used]
