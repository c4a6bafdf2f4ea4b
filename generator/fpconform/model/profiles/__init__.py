"""Profiles: which answers are right where standards and libraries disagree."""
