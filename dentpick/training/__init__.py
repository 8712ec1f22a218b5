"""Training of policies, and the demonstrations that it starts from."""
