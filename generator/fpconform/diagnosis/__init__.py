"""Names the cause of wrong answers. No verdict depends on it."""
