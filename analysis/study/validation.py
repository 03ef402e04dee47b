"""Settings as users type them: keys and choices in any letter case, and mistakes answered in one line."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError, create_model

from jettopics.reconstruction.errors import InputError

from ..runtime.text import describe


def validated[Model: BaseModel](model: type[Model], *layers: Mapping[str, Any]) -> Model:
    """The layers, each laid over the last, as a `model`; or a InputError that names the key and the cause."""
    try:
        return model.model_validate(reduce(merged, (respelt(layer, model) for layer in layers)))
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


def respelt(given: Any, annotation: Any, place: str = "") -> Any:
    """Settings with their keys and choices spelt as the models spell them."""
    for kind in alternatives(annotation):
        if get_origin(kind) is Literal:
            for choice in get_args(kind):
                if isinstance(given, str) and folded(str(choice)) == folded(given):
                    return choice
        elif isinstance(given, Mapping) and get_origin(kind) is dict:
            return {key: respelt(value, get_args(kind)[1], f"{place}{key}.") for key, value in given.items()}
        elif isinstance(given, Mapping):
            return _respelt_table(given, kind, place)
    return given


def _respelt_table(given: Mapping[str, Any], model: type[BaseModel], place: str) -> dict[str, Any]:
    fields, table = model.model_fields, {}
    for key, value in given.items():
        name = folded(key)
        if name not in fields:
            near = difflib.get_close_matches(name, fields, 2)
            hint = f"did you mean {' or '.join(near)}?" if near else f"the keys here are {', '.join(fields)}"
            raise InputError(f"{place}{key}: unknown key; {hint}")
        if name in table:
            raise InputError(f"{place}{key}: {name} is set twice")
        table[name] = respelt(value, fields[name].annotation, f"{place}{name}.")
    return table
