"""What a study measures: topics per system, their modification, spectra and systematic errors."""
