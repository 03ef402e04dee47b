"""What a reader calls the systems, samples and observables. Files and stored keys have names of their own."""

import re
from pathlib import PurePath

from .records import Description, Entry, Refusal, Result, Results

PROCESS_NAMES = {"gamma-jet": "γ+jet", "z-jet": "Z+jet", "dijet": "dijet", "inclusive": "inclusive"}
COLLISIONS = {name.lower(): name for name in ("pp", "PbPb", "AuAu", "XeXe", "OO", "pPb")}
# A is the quark-rich sample, and B the other.
GENERIC_SAMPLES = {"a": "quark-rich", "b": "gluon-rich"}
# The words by which the name of a file or histogram tells its process.
_TELLING = {
    "gamma-jet": r"(gamma|photon|γ)[-_+ ]?jet|photon",
    "z-jet": r"(?<![a-z])z[-_+ ]?jet",
    "dijet": r"di-?jet",
}
_FILE_ENDING = re.compile(r"(\.(root|parquet|csv|tsv|txt|dat|ya?ml|json|yoda|gz))+$", re.IGNORECASE)
LONGEST_SAMPLE_NAME = 22


def centrality_class(centrality: tuple[float, float] | None) -> str:
    return f"{centrality[0]:g}–{centrality[1]:g}%" if centrality else ""


def pt_window(pt: tuple[float, float]) -> str:
    return f"{pt[0]:g}–{pt[1]:g} GeV"


def _from_files(names: dict[str, str]) -> dict[str, str]:
    """The processes that the names tell, or else their last parts, as far as those tell the samples apart."""
    stems = {
        role: _FILE_ENDING.sub("", PurePath(name.rpartition(":")[2]).name) for role, name in names.items()
    }
    told = {
        role: next(
            (PROCESS_NAMES[key] for key, word in _TELLING.items() if re.search(word, stem.lower())), None
        )
        for role, stem in stems.items()
    }
    short = {
        role: stem if 1 < len(stem) <= LONGEST_SAMPLE_NAME and "in memory" not in stem else None
        for role, stem in stems.items()
    }
    for chosen in ({role: told[role] or short[role] for role in names}, short):
        found = {role: name or GENERIC_SAMPLES[role] for role, name in chosen.items()}
        if len(set(found.values())) == len(found):
            return found
    return {}


class Names:
    """Those of one set of results. It holds none of their numbers, so it is cheap to send to a worker."""

    def __init__(self, results: Results) -> None:
        self._axes = results.axes
        self._several_windows = len({one.pt for one in results.results}) > 1
        self._several_observables = len({one.observable for one in results.results}) > 1
        self.systems = dict(results.systems)
        self.unnamed = {key for key, known in results.systems.items() if not known.name}
        for one in results.results:
            known = self.system(one.system)
            # Only simulated jets have labels.
            source = known.source or ("simulation" if one.truth else None)
            name = known.name or (source or "Jets").capitalize()
            self.systems[one.system] = known.model_copy(update={"source": source, "name": name})
        self._samples = {one.key[:-1]: self._of_samples(one) for one in results.results}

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
        named = [self._samples.get(entry.key[:-1], GENERIC_SAMPLES) for entry in entries]
        return {
            role: named[0][role] if len({one[role] for one in named}) == 1 else generic
            for role, generic in GENERIC_SAMPLES.items()
        }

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
        samples = self.samples(entry)
        a, b = samples.values()
        words = {"κ_AB": f"κ({a}/{b})", "κ_BA": f"κ({b}/{a})"}
        for role, name in samples.items():
            letter = role.upper()
            words |= {f"f_{letter}": f"the {name} fraction", f"Sample {letter}": f"The {name} sample"}
            words |= {f"sample {letter}": f"the {name} sample", f"of {letter}": f"of the {name} sample"}
        return re.sub(rf"\b({'|'.join(words)})\b", lambda found: words[found[0]], text)
