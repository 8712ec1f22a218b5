"""Trials, judged from simulator truth, and their reports."""
