"""What the `cuda` and `cuda-host` backends compile and call."""
