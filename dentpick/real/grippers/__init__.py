"""Drivers of the grippers that speak Modbus RTU."""
