"""What only the generated pytest suite runs."""
