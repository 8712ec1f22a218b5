"""Synthetic datasets: seeded scenes, their labels, and a writer for each format."""
