"""The statistics: κ, topics, fractions and substructure."""
