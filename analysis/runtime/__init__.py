"""What any step may use: progress, workers, digests and the output folder. It knows nothing of a study."""
