"""From names to cases: the families, suites and selections."""
