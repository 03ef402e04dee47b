"""The step `write`: from the results alone to JSON, figures, the report and the exports."""
