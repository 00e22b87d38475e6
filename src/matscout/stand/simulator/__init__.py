"""A simulated stand on loopback sockets, for the real drivers to talk to."""
