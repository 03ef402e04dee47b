"""Settings as users type them: keys and choices in any letter case, and mistakes answered in one line."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError, create_model

from jettopics.reconstruction.errors import InputError

from ..runtime.text import describe

# As in TOML, a part with a dot in it stands in quotation marks.
_KEY_PARTS = re.compile(r'"([^"]+)"|([^."]+)')


@dataclass(frozen=True)
class ChangesTo:
    """Marks a free table whose keys are those of `annotation`, as in a variation."""

    annotation: Any


def validated[Model: BaseModel](model: type[Model], *layers: Mapping[str, Any]) -> Model:
    """The layers, each laid over the last, as a `model`; or an InputError that names the key and the cause."""
    faults: list[str] = []
    tables = [_respelt(layer, model, "", faults) for layer in layers]
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    try:
        return model.model_validate(reduce(merged, tables))
    except ValidationError as error:
        raise InputError(describe(error)) from error


def merged(old: Any, new: Any) -> Any:
    """Nested settings, with those of `new` laid over those of `old`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{key: merged(old.get(key), value) for key, value in new.items()}}
    return new


def assignments(texts: Sequence[str]) -> dict[str, Any]:
    """Nested settings from texts such as `selection.pt=[100, 120]`. Text needs no quotes."""
    settings: dict[str, Any] = {}
    for text in texts:
        key, _, value = text.partition("=")
        try:
            given = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            if not value or value.lstrip()[:1] in "[{\"'" or not re.fullmatch(r"[\w. -]+", key):
                raise InputError(f"{text}: not KEY=VALUE with a TOML value ({error})") from error
            given = tomllib.loads(f"{key} = {json.dumps(value.strip(), ensure_ascii=False)}")
        settings = merged(settings, given)
    return settings


def validated_tables(models: Mapping[str, type[BaseModel]], *layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each table of the layers as its model; one that is missing has its defaults."""
    fields: dict[str, Any] = {name: (model, model()) for name, model in models.items()}
    return dict(validated(create_model("Tables", **fields), *layers))


def alternatives(annotation: Any) -> Iterator[Any]:
    """The models, tables and choices that an annotation allows."""
    if get_origin(annotation) in (dict, Literal) or (
        isinstance(annotation, type) and issubclass(annotation, BaseModel)
    ):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from alternatives(argument)


def folded(word: str) -> str:
    return word.strip().casefold().replace("-", "_").replace(" ", "_")


def _respelt(given: Any, annotation: Any, place: str, faults: list[str]) -> Any:
    """Settings with their keys and choices spelt as the models spell them. Each wrong key is added to `faults`."""
    for kind in alternatives(annotation):
        if get_origin(kind) is Literal:
            for choice in get_args(kind):
                if isinstance(given, str) and folded(str(choice)) == folded(given):
                    return choice
        elif isinstance(given, Mapping) and get_origin(kind) is dict:
            inner = get_args(kind)[1]
            return {key: _respelt(value, inner, f"{place}{key}.", faults) for key, value in given.items()}
        elif isinstance(given, Mapping):
            return _respelt_table(given, kind, place, faults)
    return given


def _respelt_table(
    given: Mapping[str, Any], model: type[BaseModel], place: str, faults: list[str]
) -> dict[str, Any]:
    fields, plain = model.model_fields, set()
    table: dict[str, Any] = {}
    for dotted, value in given.items():
        key, *inner = [quoted or bare for quoted, bare in _KEY_PARTS.findall(dotted)] or [dotted]
        if (name := folded(key)) not in fields:
            near = difflib.get_close_matches(name, fields, 2)
            hint = f"did you mean {' or '.join(near)}?" if near else f"the keys here are {', '.join(fields)}"
            faults.append(f"{place}{key}: unknown key; {hint}")
            continue
        if name in plain and not inner:
            faults.append(f"{place}{key}: {name} is set twice")
        plain |= set() if inner else {name}
        for part in reversed(inner):
            value = {part: value}
        marks = [mark for mark in fields[name].metadata if isinstance(mark, ChangesTo)]
        annotation = (marks[0] if marks else fields[name]).annotation
        table[name] = merged(table.get(name), _respelt(value, annotation, f"{place}{name}.", faults))
    return table
