"""The statistics, tables and figures that any notebook needs."""
