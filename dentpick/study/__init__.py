"""The paper's study, rerun in simulation: what `dentpick reproduce` does."""
