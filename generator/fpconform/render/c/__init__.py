"""The C suite."""
