"""Mapping a library from a few of its areas."""
