"""Studies: settings, shards, measurements and output."""
