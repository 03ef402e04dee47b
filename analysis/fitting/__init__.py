"""The step `fit`: from the sums to κ and the topics."""
