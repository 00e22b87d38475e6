"""The stand commands."""
