"""What a reader calls the systems, samples and observables. Files and stored keys have names of their own."""

import re
from pathlib import PurePath

from .records import Description, Entry, Refusal, Result, Results

PROCESS_NAMES = {"gamma-jet": "γ+jet", "z-jet": "Z+jet", "dijet": "dijet", "inclusive": "inclusive"}
COLLISIONS = {name.lower(): name for name in ("pp", "PbPb", "AuAu", "XeXe", "OO", "pPb")}
# A is the quark-rich sample, and B the other.
GENERIC_SAMPLES = {"a": "quark-rich", "b": "gluon-rich"}
_PROCESS_WORDS = {
    "gamma-jet": r"(gamma|photon|γ)[-_+ ]?jet|(?<![a-z])photon",
    "z-jet": r"(?<![a-z])z[-_+ ]?jet",
    "dijet": r"di-?jet",
}
_FILE_ENDING = re.compile(r"(\.(root|parquet|csv|tsv|txt|dat|ya?ml|json|yoda|gz))+$", re.IGNORECASE)
LONGEST_SAMPLE_NAME = 22
# Ends the name of a sample that has no file.
IN_MEMORY = ", in memory"


def collision_of(name: str) -> str | None:
    """Such as "PbPb", if a system's key or name starts with one."""
    return COLLISIONS.get(re.split(r"[\W_]", name)[0].lower())


def centrality_class(centrality: tuple[float, float] | None) -> str:
    return f"{centrality[0]:g}–{centrality[1]:g}%" if centrality else ""


def pt_window(pt: tuple[float, float]) -> str:
    return f"{pt[0]:g}–{pt[1]:g} GeV"


def _guesses(source: str) -> tuple[str | None, str | None]:
    """The process that a sample's file and histogram are named after, and the last part of that name if it is short.

    >>> _guesses("run/all.root:gamma_jet/n[100:120, :]"), _guesses("store/cms_forward.csv.gz")
    (('γ+jet', None), (None, 'cms_forward'))
    """
    file, _, inner = source.partition("[")[0].partition(":")
    stem = _FILE_ENDING.sub("", PurePath(file).name)
    named = (
        key for part in (inner, stem) for key, word in _PROCESS_WORDS.items() if re.search(word, part.lower())
    )
    last = PurePath(inner).name or stem
    is_short = 1 < len(last) <= LONGEST_SAMPLE_NAME and not last.endswith(IN_MEMORY)
    return PROCESS_NAMES.get(next(named, "")), last if is_short else None


def _from_files(sources: dict[str, str]) -> dict[str, str]:
    """The samples' processes or else their short names, as far as those tell them apart."""
    guesses = {role: _guesses(source) for role, source in sources.items()}
    by_process = {
        role: process or short or GENERIC_SAMPLES[role] for role, (process, short) in guesses.items()
    }
    by_name = {role: short or GENERIC_SAMPLES[role] for role, (_, short) in guesses.items()}
    return next((names for names in (by_process, by_name) if len(set(names.values())) == len(names)), {})


class Names:
    """Those of one set of results. It holds none of their numbers, so it is cheap to send to a worker."""

    def __init__(self, results: Results) -> None:
        self._axes = results.axes
        # A selection may have left one of the study's bins.
        pt_bins = results.provenance.study.get("analysis", {}).get("pt_bins") or ()
        self._several_windows = len(pt_bins) > 2 or len({one.pt for one in results.results}) > 1
        self._several_observables = len({one.observable for one in results.results}) > 1
        self.systems = dict(results.systems)
        self.unnamed = {key for key, known in results.systems.items() if not known.name}
        for one in results.results:
            known = self.system(one.system)
            # Only simulated jets have labels.
            source = known.source or ("simulation" if one.truth else None)
            name = known.name or (source or "Jets").capitalize()
            self.systems[one.system] = known.model_copy(update={"source": source, "name": name})
        self._samples = {one.place: self._of_samples(one) for one in results.results}

    def system(self, key: str) -> Description:
        collision = COLLISIONS.get(key.lower())
        return self.systems.get(key) or Description(name=collision or key, collision=collision)

    def _of_samples(self, result: Result | Refusal) -> dict[str, str]:
        known, files = self.system(result.system), {"a": result.a, "b": result.b}
        stated = dict(zip("ba" if result.swapped else "ab", (known.a, known.b), strict=True))
        guessed = GENERIC_SAMPLES | _from_files({role: one.name for role, one in files.items() if one})
        return {role: stated[role] or guessed[role] for role in "ab"}

    def samples(self, *entries: Entry) -> dict[str, str]:
        """The names of "a" and "b" that hold for all these entries."""
        named = [self._samples.get(entry.place, GENERIC_SAMPLES) for entry in entries]
        return {
            role: named[0][role] if len({one[role] for one in named}) == 1 else generic
            for role, generic in GENERIC_SAMPLES.items()
        }

    def kappas(self, *entries: Entry) -> tuple[str, str]:
        """The names of κ_AB and κ_BA."""
        a, b = self.samples(*entries).values()
        return f"κ({a}/{b})", f"κ({b}/{a})"

    def observable(self, key: str) -> str:
        return (key in self._axes and self._axes[key].words) or key.replace("_", " ")

    def entry(
        self, entry: Entry, *, with_pt: bool = True, with_observable: bool = True, with_baseline: bool = True
    ) -> str:
        """The system and its treatment; its pT bin and observable where the study has several; and its baseline."""
        system = self.system(entry.system).name
        if with_baseline and (baseline := getattr(entry, "baseline", None)):
            system += f" over {self.system(baseline).name}"
        parts = [system, *entry.treatment]
        if with_pt and entry.pt and self._several_windows:
            parts.append(pt_window(entry.pt))
        if with_observable and self._several_observables:
            parts.append(f"by {self.observable(entry.observable)}")
        return ", ".join(parts)

    def in_words(self, text: str, entry: Entry) -> str:
        """A message of the statistics, which knows the samples as A and B only, with their names."""
        words = dict(zip(("κ_AB", "κ_BA"), self.kappas(entry), strict=True))
        for role, name in self.samples(entry).items():
            letter = role.upper()
            words |= {f"f_{letter}": f"the {name} fraction", f"Sample {letter}": f"The {name} sample"}
            words |= {f"sample {letter}": f"the {name} sample"}
            if letter not in self.systems:
                words |= {f"of {letter}": f"of the {name} sample"}
        # What goes on as a file's name does, such as "A.root", is a user's text.
        return re.sub(rf"\b({'|'.join(words)})\b(?![.:/-]\w)", lambda found: words[found[0]], text)
