"""Choosing what to synthesize next, learning from failures as well as successes."""
