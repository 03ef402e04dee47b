"""The results of a study: their records, their names, and their text for a terminal or a notebook."""
