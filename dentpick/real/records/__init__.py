"""The record of a run: written as it goes, and replayed offline."""
