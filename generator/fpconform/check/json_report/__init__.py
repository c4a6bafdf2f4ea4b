"""The report that --json writes, and that `merge`, `diff`, `reproduce` and --resume read."""
