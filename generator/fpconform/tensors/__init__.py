"""A library's own tensors: `adapt` and `identify`."""
