"""What profiles other than a case's own say of its results."""
