"""From a cell file to devices: simulated, emulated or real."""
