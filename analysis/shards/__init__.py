"""Generated samples, as shards that workers make."""
