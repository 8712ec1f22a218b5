"""The PyBullet world and its simulated camera, arm and gripper."""
