"""Run a map on an instrument."""
