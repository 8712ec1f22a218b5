"""From the points above the table to one solid for each part."""
