"""Long runs of independent tasks: where they execute, and how their output survives a kill."""
