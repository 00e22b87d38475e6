"""Figures and reports. Each figure is written once, for notebooks, the report and the page."""
