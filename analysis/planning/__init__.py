"""The step `plan`: from the study as typed to explicit settings for every sample and variation."""
