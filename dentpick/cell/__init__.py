"""What every other package shares: configuration, geometry, scans and the device protocols."""
