"""Labelling a user's own texts: what `dasent label` and `dasent predict` add to a method."""
