"""`fpconform explain`: one conversion, step by step."""
