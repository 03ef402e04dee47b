"""From event batches to one row per jet."""
