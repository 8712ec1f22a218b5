"""Real devices, their commissioning, and the guards and records around them."""
