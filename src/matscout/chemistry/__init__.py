"""Formulas, solid solutions, their descriptors, and spaces of candidate compositions."""
