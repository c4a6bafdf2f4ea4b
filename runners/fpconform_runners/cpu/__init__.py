"""Runs a processor's own instructions, natively or under an emulator."""
