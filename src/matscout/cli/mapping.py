"""The mapping commands."""
