"""What a study writes: results, figures and the report."""
