"""Workpieces, their dents and scratches, and the ground truth about both."""
