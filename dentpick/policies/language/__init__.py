"""Instructions in English and Chinese. Nothing here needs Numba or SciPy."""

from dentpick.policies.language.grammar import parse

__all__ = ["parse"]
