"""`fpconform verify`: judges results that were computed somewhere else."""
