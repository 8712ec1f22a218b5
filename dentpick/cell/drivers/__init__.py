"""The cell file's sections for real devices. A device with such a section is real."""
