"""Many replays or a large screening, on the cores of one machine or on a cluster."""
