"""From ntuples and jet trees to tables of observables."""
