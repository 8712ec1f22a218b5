"""The `dentpick` command."""
