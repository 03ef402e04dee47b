"""The study file: its model, presets, loading and printing."""
