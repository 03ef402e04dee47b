"""YAML documents within the limits of nesting and size."""

from __future__ import annotations

from typing import Any

import yaml

from jettopics.analysis.histograms.limits import MAX_YAML_DEPTH, MAX_YAML_NODES, check_limit
from jettopics.reconstruction.errors import InputError


def load_documents(text: str) -> list[Any]:
    try:
        _check_structure(text)
        return list(yaml.load_all(text, Loader=yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{place}not valid YAML ({error.problem})") from error
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML ({str(error).splitlines()[0]})") from error


def _check_structure(text: str) -> None:
    """Measure the documents from the parser's events, before anything is built from them."""
    nodes = 0
    anchored_nodes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
            nodes += 1
            check_limit(len(open_collections), MAX_YAML_DEPTH, "levels of nesting")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before = open_collections.pop()
            anchored_nodes[anchor] = nodes - nodes_before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_collections):
                raise InputError(f"the alias *{event.anchor} stands inside its own anchor")
            nodes += anchored_nodes.get(event.anchor, 1)
        check_limit(nodes, MAX_YAML_NODES, "YAML nodes, with aliases written out,")
