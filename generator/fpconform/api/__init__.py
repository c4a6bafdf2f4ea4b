"""Whole tasks, as the command line and the Python interface both run them."""
