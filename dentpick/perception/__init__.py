"""From a scan to parts and their defects."""
