"""Reading a study from a TOML file or a preset."""

from __future__ import annotations

import glob
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jettopics.reconstruction.errors import InputError

from .model import Study
from .validation import validated
from .variations import patched, varied_studies

PRESET_FOLDER = Path(__file__).with_name("presets")
PRESETS = ("quick", "paper", "spectra", "embedded")
MAX_BYTES = 1_000_000

_FILE_KEYS = {"a", "b", "third", "sideband", "covariance_a", "covariance_b", "quark", "gluon", "files"}


def load_study(study: str | Path = "quick", **changes: Any) -> Study:
    """Read and check a study file or a preset. File names in it are relative to the file.

    Args:
        study: A TOML file, or one of `quick`, `paper`, `spectra` and `embedded`.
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
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a study file may have at most {MAX_BYTES:,} bytes")
    try:
        loaded = validated(Study, _parsed(path.read_text(encoding="utf-8-sig")))
        loaded = patched(loaded, _anchored(loaded.model_dump(exclude_unset=True), path.resolve().parent))
        varied_studies(loaded)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: byte {error.start} is not UTF-8, which TOML requires; save it as UTF-8"
        ) from error
    except RecursionError as error:
        raise InputError(f"{path}: tables or lists are nested too deeply") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return patched(loaded, changes)


def _parsed(text: str) -> dict[str, Any]:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The quoted line shows what an editor hides, such as a no-break space.
        line = re.search(r"at line (\d+)", str(error))
        shown = text.split("\n")[int(line[1]) - 1] if line else ""
        raise InputError(f"not TOML: {error} {shown!r:.100}") from error
    if not settings:
        raise InputError("the file sets nothing; `jettopics init` prints a study to start from")
    return settings


def _anchored(given: Any, folder: Path, key: str = "") -> Any:
    """The same settings with every file name taken from `folder`."""
    if isinstance(given, Mapping):
        return {name: _anchored(value, folder, name) for name, value in given.items()}
    if isinstance(given, list | tuple):
        return [_anchored(value, folder, key) for value in given]
    if isinstance(given, str) and (
        key in _FILE_KEYS or (key in ("observable", "substructure") and ".py:" in given)
    ):
        has_wildcard = "*" in given or "?" in given
        return str(Path(glob.escape(str(folder)) if has_wildcard else folder) / Path(given).expanduser())
    return given
