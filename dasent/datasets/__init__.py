"""The dataset registry, the corpora and their splits."""
