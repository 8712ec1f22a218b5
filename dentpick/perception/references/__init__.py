"""Named parts: finding them by their CAD mesh or good scan, and comparing them with it."""
