"""The `jettopics` command."""
