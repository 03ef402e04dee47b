"""The step `compare`: from the fits to the variations' shifts, modification and R_AA, as `Results`."""
