"""`python -m jettopics.scripts` is the `jettopics` command."""

from .cli import main

main()
