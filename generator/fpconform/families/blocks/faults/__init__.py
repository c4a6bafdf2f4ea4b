"""Faults in how a block's scale is chosen or applied."""
