"""Reading a study from a TOML file, a preset or an earlier study's record."""

import glob
import logging
import re
import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from jettopics.generation.settings import PYTHIA_STABLE_CTAU
from jettopics.reconstruction.errors import InputError, located
from jettopics.reconstruction.locations import is_address

from ..results.records import load_results
from ..runtime.digests import file_digest
from .model import Study
from .validation import folded, validated
from .variations import patched, varied_studies, with_one_size

log = logging.getLogger("jettopics")

PRESET_FOLDER = Path(__file__).with_name("presets")
PRESETS = ("quick", "paper", "spectra", "embedded", "detector")
# Hundreds of times the largest preset.
MAX_BYTES = 1_000_000

_FILE_KEYS = {"a", "b", "third", "sideband", "covariance_a", "covariance_b", "quark", "gluon", "files"}
_FILE_KEYS |= {"observable", "substructure"}
_TABLES_WITHOUT_FILES = {"branches", "truth", "cuts", "about", "bins"}
_NAMED_TABLES = {"systems", "variations", "histograms"}


def load_study(study: str | Path = "quick", **changes: Any) -> Study:
    """Read and check a study file, a preset, or the record of an earlier study.

    Args:
        study: A TOML file, whose file names are relative to it; one of `quick`, `paper`, `spectra`,
            `embedded` and `detector`; or a `results.json`, whose file names are relative to the working directory.
        changes: Settings to replace, with nested dictionaries for tables.

    Example:
        >>> load_study("quick", jets=5000, selection={"radius": 0.3}).selection.radius
        0.3
    """
    path = Path(study)
    if not path.is_file():
        if str(study).lower() not in PRESETS:
            raise FileNotFoundError(
                f"{study}: no such study file, and not one of the presets {', '.join(PRESETS)}"
            )
        path = PRESET_FOLDER / f"{str(study).lower()}.toml"
    with located(path):
        if path.suffix.lower() == ".json":
            record = load_results(path).provenance
            # Records that do not state it are from when strange hadrons always decayed.
            earlier = (
                {"generator": {"stable_ctau": PYTHIA_STABLE_CTAU}} if "generator" in record.study else {}
            )
            loaded = validated(Study, earlier, record.study)
            for name, known in record.inputs.items():
                if "sha256" in known and Path(name).is_file() and file_digest(Path(name)) != known["sha256"]:
                    log.warning("%s has changed since %s was written, so the numbers may differ.", name, path)
        else:
            typed = validated(Study, _parsed(path)).model_dump(exclude_unset=True)
            loaded = validated(Study, with_files(typed, partial(_anchored, path.resolve().parent)))
        varied_studies(loaded)
    if path.parent == PRESET_FOLDER and "jets" in map(folded, changes):
        loaded = with_one_size(loaded)
    return patched(loaded, changes)


def _parsed(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a study file may have at most {MAX_BYTES:,} bytes")
    try:
        settings = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8, which TOML requires; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError("tables or lists are nested too deeply") from error
    except tomllib.TOMLDecodeError as error:
        # The quoted line shows what an editor hides, such as a no-break space.
        line = re.search(r"at line (\d+)", str(error))
        shown = text.split("\n")[int(line[1]) - 1] if line else ""
        raise InputError(f"not TOML: {error} {shown!r:.100}") from error
    if not settings:
        raise InputError("the file sets nothing; `jettopics init` prints a study to start from")
    return settings


def _anchored(folder: Path, name: str) -> list[str]:
    if is_address(name):
        return [name]
    has_wildcard = "*" in name or "?" in name
    return [str(Path(glob.escape(str(folder)) if has_wildcard else folder) / Path(name).expanduser())]


def with_files(settings: Any, rename: Callable[[str], list[str]], key: str = "") -> Any:
    """The same nested settings, with each file name replaced by the one or more that `rename` gives."""
    if isinstance(settings, Mapping) and key not in _TABLES_WITHOUT_FILES:
        # What a user has named is no key of ours.
        return {
            name: with_files(value, rename, "" if key in _NAMED_TABLES else folded(name))
            for name, value in settings.items()
        }
    listed = settings if isinstance(settings, list | tuple) else [settings]
    if key not in _FILE_KEYS or not all(isinstance(name, str) for name in listed):
        return settings
    built_in = [name for name in listed if key in ("observable", "substructure") and ".py:" not in name]
    renamed = [new for name in listed for new in ([name] if name in built_in else rename(name))]
    return renamed[0] if isinstance(settings, str) and len(renamed) == 1 else renamed
