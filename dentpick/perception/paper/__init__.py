"""The paper's preprocessing, and the baselines of its section 4, as stages that `inspect` can be given."""
