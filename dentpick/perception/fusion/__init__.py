"""Several views of one part, fused in its own frame."""
