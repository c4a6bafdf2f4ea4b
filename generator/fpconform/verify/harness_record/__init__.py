"""The record that the C harness prints: every answer of a backend that ran somewhere else."""
