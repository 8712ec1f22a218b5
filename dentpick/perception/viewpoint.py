"""Where the sensor was, for a scan that is not in the sensor's own frame."""

from dentpick.cell.scan import Scan


def with_sensor_located(scan: Scan) -> Scan:
    return scan
