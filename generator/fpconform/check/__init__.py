"""Runs backends and compares their answers with the tables."""
