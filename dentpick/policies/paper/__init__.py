"""The paper's method and its baselines, as configurations of the stack."""
