"""Jobs of many parts, and looking at every side of each."""
