"""Running an estimator over a dataset's pairs and seeds, and storing the records."""
