"""Executing notebooks, in local kernels or on a Dask cluster."""
