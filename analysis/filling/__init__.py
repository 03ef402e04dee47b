"""The step `fill`: from ntuples, trees or histograms to the sums of each sample."""
