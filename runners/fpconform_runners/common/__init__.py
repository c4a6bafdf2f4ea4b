"""What the runners have in common."""
