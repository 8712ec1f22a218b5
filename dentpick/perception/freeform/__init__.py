"""Inspecting a part of unknown shape against the smooth surface that its own points suggest."""
