"""Writes docs/reference/settings.md from the study's models: python docs/make_settings.py."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from jettopics.analysis import Study
from jettopics.analysis.study.template import nested_model, toml_value
from jettopics.analysis.study.validation import alternatives

HEADING = """# Settings

Every key of a [study file](study-file.md). `docs/make_settings.py` writes this page from the schema.
"""


def sections(model: type[BaseModel], place: str, seen: dict[type, str]) -> Iterator[str]:
    yield f"\n## {f'`[{place}]`' if place else 'Top level'}\n"
    if model in seen:
        yield f"The keys of `[{seen[model]}]`."
        return
    seen[model] = place
    yield " ".join((model.__doc__ or "").split("\n\n")[0].split()) + "\n"
    yield "| Key | Default | Meaning |\n|---|---|---|"
    tables = {}
    for name, field in model.model_fields.items():
        if inner := nested_model(field.annotation):
            entry = ".NAME" if get_origin(field.annotation) is dict else ""
            tables[f"{place}.{name}{entry}".lstrip(".")] = inner
            continue
        default = (
            "required"
            if field.is_required()
            else "unset"
            if field.default is None
            else f"`{toml_value(field.default)}`"
        )
        kinds = [kind for kind in alternatives(field.annotation) if get_origin(kind) is Literal]
        choices = ", ".join(f"`{choice}`" for kind in kinds for choice in get_args(kind))
        meaning = (field.description or "").replace("|", r"\|") + (f" Choices: {choices}." if choices else "")
        yield f"| `{name}` | {default} | {meaning} |"
    for inner_place, inner in tables.items():
        yield from sections(inner, inner_place, seen)


def page() -> str:
    return HEADING + "\n".join(sections(Study, "", {})) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "reference" / "settings.md").write_text(page(), encoding="utf-8")
