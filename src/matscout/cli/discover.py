"""The discover commands."""
