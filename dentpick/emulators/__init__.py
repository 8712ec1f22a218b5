"""The far end of the real drivers, backed by the simulator."""
