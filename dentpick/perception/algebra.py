"""Small problems that come up many times in a scan, where a library's overhead would be most of the cost."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel, summing


@kernel
def solved(gram: Array, pull: Array) -> Array:
    """By elimination with no pivoting, which suits a positive definite matrix. Reads its upper half."""
    gram, x = gram.copy(), pull.copy()
    for a in range(len(x)):
        for b in range(a + 1, len(x)):
            factor = gram[a, b] / gram[a, a]
            x[b] -= factor * x[a]
            for c in range(b, len(x)):
                gram[b, c] -= factor * gram[a, c]
    for a in range(len(x) - 1, -1, -1):
        for b in range(a + 1, len(x)):
            x[a] -= gram[a, b] * x[b]
        x[a] /= gram[a, a]
    return x


@summing
def least_squares(rows: Array, count: int, ridge: float) -> Array:
    """The weights of the other rows that best give the last, over the first `count` columns."""
    terms = len(rows) - 1
    gram, pull = np.zeros((terms, terms)), np.empty(terms)
    for a in range(terms):
        for b in range(a, terms + 1):
            total = 0.0
            for i in range(count):
                total += rows[a, i] * rows[b, i]
            if b < terms:
                gram[a, b] = total + ridge * (a == b)
            else:
                pull[a] = total
    return solved(gram, pull)


@kernel
def gaps_between(points: Array) -> Array:
    gaps = np.empty((len(points), len(points)))
    for i in range(len(points)):
        for j in range(len(points)):
            x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            gaps[i, j] = math.sqrt(x * x + y * y + z * z)
    return gaps


@kernel
def principal_axis(covariance: Array) -> Array:
    """At any length. Squared again and again, the matrix keeps only its greatest eigenvector."""
    power, longest = covariance + 1e-30 * np.eye(3), 0
    for _ in range(16):
        squared, trace = np.zeros((3, 3)), power[0, 0] + power[1, 1] + power[2, 2]
        for a, b, k in np.ndindex(3, 3, 3):
            squared[a, b] += power[a, k] * power[k, b] / trace**2
        power = squared
    for axis in range(3):
        longest = axis if power[axis, axis] > power[longest, longest] else longest
    return power[longest]
