"""Seeded simulations of how often intervals, tests and findings are wrong. Run `make coverage`."""
