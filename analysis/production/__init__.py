"""The step `produce`: from the plan to ntuples, through shards and workers."""
