"""Plumbing that knows nothing of floats: files, text, templates and worker processes."""
