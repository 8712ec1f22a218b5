"""The figures that the paper measured on its hardware: a mean, and a deviation over five runs."""

CITATION = "Geometric Point-Cloud Perception and Defect-Aware Grasping Framework for Industrial Workpieces"

# Table 2: how many of 60 commands.
PARSING = {"action": 60, "shape": 60, "defect": 58, "location": 60, "place": 60, "whole": 57}

# Table 6: precision, recall and F1.
SWEEP = {
    0.35: (0.79, 0.96, 0.87),
    0.40: (0.83, 0.93, 0.88),
    0.45: (0.87, 0.91, 0.89),
    0.50: (0.90, 0.87, 0.88),
    0.55: (0.93, 0.82, 0.87),
}

# Table 7: F1 on cones, cubes, cylinders, prisms and their average.
DETECTION = {
    "curvature": ((0.62, 0.05), (0.68, 0.05), (0.55, 0.06), (0.51, 0.06), (0.59, 0.05)),
    "normal_variation": ((0.71, 0.04), (0.74, 0.04), (0.64, 0.05), (0.60, 0.05), (0.67, 0.04)),
    "plane_residual": ((0.65, 0.05), (0.70, 0.05), (0.58, 0.06), (0.54, 0.06), (0.62, 0.05)),
    "mask": ((0.68, 0.05), (0.72, 0.04), (0.61, 0.05), (0.58, 0.05), (0.65, 0.04)),
    "box": ((0.81, 0.04), (0.85, 0.03), (0.76, 0.04), (0.73, 0.04), (0.79, 0.03)),
    "pointnet": ((0.86, 0.04), (0.88, 0.03), (0.80, 0.04), (0.77, 0.04), (0.83, 0.03)),
    "single_cue": ((0.73, 0.05), (0.76, 0.04), (0.68, 0.05), (0.65, 0.05), (0.71, 0.04)),
    "mean_fusion": ((0.82, 0.04), (0.84, 0.03), (0.77, 0.04), (0.75, 0.04), (0.80, 0.03)),
    "paper": ((0.91, 0.03), (0.94, 0.02), (0.86, 0.03), (0.83, 0.03), (0.89, 0.02)),
}

# Table 8: top-1 and top-3.
GROUNDING = {
    "language_only": ((0.52, 0.04), (0.71, 0.03)),
    "mask": ((0.65, 0.03), (0.82, 0.02)),
    "box": ((0.74, 0.03), (0.87, 0.02)),
    "no_language": ((0.80, 0.03), (0.91, 0.02)),
    "paper": ((0.89, 0.02), (0.95, 0.02)),
}

# Table 9: top-1 for each type of command, and for all.
BY_TYPE = {
    "box": ((0.81, 0.05), (0.78, 0.05), (0.72, 0.06), (0.68, 0.06), (0.74, 0.03)),
    "paper": ((0.88, 0.04), (0.90, 0.04), (0.91, 0.03), (0.88, 0.04), (0.89, 0.02)),
}

# Table 10: success, grasp error and placement error in millimetres, and seconds.
EXECUTION = {
    "language_only": ((0.51, 0.05), (18.6, 2.1), (25.1, 3.2), (9.2, 0.8)),
    "mask": ((0.64, 0.04), (11.9, 1.5), (16.4, 2.0), (6.7, 0.5)),
    "box": ((0.69, 0.04), (10.3, 1.3), (13.8, 1.8), (5.9, 0.4)),
    "no_contact_term": ((0.72, 0.04), (8.9, 1.2), (12.5, 1.6), (5.2, 0.3)),
    "no_recovery": ((0.75, 0.04), (7.9, 1.1), (11.7, 1.5), (4.8, 0.3)),
    "paper": ((0.84, 0.03), (5.7, 0.9), (8.3, 1.2), (4.1, 0.2)),
}

# Table 11: F1, top-1 and success. None where what is removed comes after what is measured.
ABLATION = {
    "paper": ((0.89, 0.02), (0.89, 0.02), (0.84, 0.03)),
    "single_cue": ((0.71, 0.05), (0.73, 0.04), (0.70, 0.04)),
    "no_location": (None, (0.80, 0.04), (0.78, 0.04)),
    "no_contact_term": (None, None, (0.72, 0.04)),
    "no_recovery": (None, None, (0.75, 0.04)),
}

# Table 12: the full method's lead over another, its 95 % interval, and Holm's p.
COMPARISONS = {
    ("f1", "box"): (0.10, 0.05, 0.15, 0.003),
    ("f1", "mean_fusion"): (0.09, 0.04, 0.14, 0.009),
    ("f1", "pointnet"): (0.06, 0.01, 0.11, 0.042),
    ("top1", "box"): (0.15, 0.07, 0.23, 0.003),
    ("top1", "no_language"): (0.09, 0.04, 0.14, 0.012),
    ("success", "no_contact_term"): (0.12, 0.05, 0.19, 0.012),
    ("success", "no_recovery"): (0.09, 0.03, 0.15, 0.033),
    ("grasp_error", "no_contact_term"): (-3.2, -5.1, -1.3, 0.018),
    ("grasp_error", "no_recovery"): (-2.2, -3.8, -0.6, 0.036),
    ("placement_error", "no_contact_term"): (-4.2, -6.4, -2.0, 0.009),
    ("placement_error", "no_recovery"): (-3.4, -5.5, -1.3, 0.021),
}
