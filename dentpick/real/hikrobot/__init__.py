"""The Hikrobot six-axis arm, through a shim over the vendor's MPSDK."""
