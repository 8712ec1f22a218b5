"""From an instruction and a scan to a part delivered."""
