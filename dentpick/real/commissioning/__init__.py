"""The checks behind `dentpick doctor`."""
