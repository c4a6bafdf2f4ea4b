"""Formats, profiles, operations and the exact integer arithmetic that gives every answer."""
