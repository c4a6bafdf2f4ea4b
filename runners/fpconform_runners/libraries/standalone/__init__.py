"""The code that calls each library. Reproducers quote it, so it imports nothing of fpconform's."""
