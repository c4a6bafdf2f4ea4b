"""Says what a backend does at the edges, and why."""
