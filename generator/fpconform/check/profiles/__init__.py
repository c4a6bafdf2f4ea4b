"""What other profiles than its own say of a case."""
