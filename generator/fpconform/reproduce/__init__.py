"""`fpconform reproduce`: a failure as a standalone program."""
