"""How large an input may be: far beyond any real table, yet read in seconds and within memory."""

import yaml

from jettopics.reconstruction.errors import InputError

MAX_BYTES = 16_000_000  # Of a file of CSV, YAML or JSON.
MAX_LARGE_BYTES = (
    256_000_000  # Of an archive or a YODA file once decompressed, or of one object in a ROOT file.
)
MAX_CELLS = 2_000_000  # Of CSV, or nodes of YAML: room for the largest matrix.
MAX_BINS = 10_000
MAX_MATRIX_BINS = 1_000  # Its eigenvalues take a time that grows with the cube.
MAX_YAML_DEPTH = 20  # HEPData's format has 8 levels; thousands overflow the stack of libyaml's loader.


def check_limit(found: float, limit: int, unit: str) -> None:
    if found > limit:
        raise InputError(f"{found:,.0f} {unit} are over the limit of {limit:,}")


def check_yaml_size(text: str) -> None:
    """Measure YAML from the parser's events, before anything is built from it."""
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
        check_limit(nodes, MAX_CELLS, "YAML nodes, with aliases written out,")
