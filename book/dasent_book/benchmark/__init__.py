"""What `dasent benchmark` runs. Nothing else in the package imports it."""
