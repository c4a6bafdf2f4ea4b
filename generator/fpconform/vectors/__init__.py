"""Suites, input enumeration, tables and vector files."""
