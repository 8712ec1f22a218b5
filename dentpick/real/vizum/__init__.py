"""The Vizum line-laser camera, through the vendor's VzNLSDK."""
