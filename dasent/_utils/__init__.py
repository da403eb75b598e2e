"""Errors, paths, input validation and downloads, for every other package."""
