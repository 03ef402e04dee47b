"""A study as commented TOML, made from the models' own descriptions."""

import json
import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from jettopics.reconstruction.errors import InputError

from ..runtime.text import slug
from .loading import PRESET_FOLDER, PRESETS, load_study
from .validation import alternatives

WIDTH = 110


def study_template(preset: str = "quick") -> str:
    """A preset as a study file: what it sets is live, and every other setting is a comment with its default."""
    if preset.lower() not in PRESETS:
        raise InputError(f"{preset}: not one of the presets {', '.join(PRESETS)}")
    path = PRESET_FOLDER / f"{preset.lower()}.toml"
    heading = takewhile(bool, path.read_text(encoding="utf-8").splitlines())
    legend = "# Lines that start with ## explain. Those with one # hold a default: remove the # to change it."
    lines = [f"#{line}" for line in (*heading, legend)]
    study = load_study(path)
    text = "\n".join([*lines, *_table(study, "")]) + "\n"
    # pT bins set the window themselves.
    return (
        re.sub(r"(?m)^# pt = \[.*", "## It follows from analysis.pt_bins.", text)
        if study.analysis.pt_bins
        else text
    )


def nested_model(annotation: Any) -> type[BaseModel] | None:
    """The model of a field that is a table, or of the entries of a table of tables."""
    for kind in alternatives(annotation):
        if get_origin(kind) is dict:
            return nested_model(get_args(kind)[1])
        if isinstance(kind, type):
            return kind
    return None


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {toml_value(entry)}" for key, entry in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isascii() and name == slug(name) else toml_value(name)


def _explained(text: str) -> list[str]:
    return textwrap.wrap(text.split("\n\n")[0], WIDTH, initial_indent="## ", subsequent_indent="## ")


def _table(settings: BaseModel, place: str) -> Iterator[str]:
    yield from ["", f"[{place}]", *_explained(settings.__doc__ or "")] if place else [""]
    tables: dict[str, BaseModel] = {}
    typed = settings.model_dump(exclude_unset=True)
    for name, field in type(settings).model_fields.items():
        value, inner = getattr(settings, name), f"{place}.{name}".lstrip(".")
        stated = name in typed
        if isinstance(value, BaseModel):
            tables[inner] = value
        elif nested_model(field.annotation):
            tables |= {f"{inner}.{_key(key)}": entry for key, entry in (value or {}).items()}
        elif name != "selection_keys" and (stated or not _is_brief(place)):
            yield from _explained(field.description or "")
            yield f"{'' if stated else '# '}{name} = {'...' if value is None else toml_value(value)}"
    for inner, table in tables.items():
        yield from _table(table, inner)


def _is_brief(place: str) -> bool:
    """Systems and variations come many times, so they list only what they set."""
    return place.startswith(("systems.", "variations.")) and place.count(".") == 1
