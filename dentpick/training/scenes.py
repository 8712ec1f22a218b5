"""Which trials each stage of training draws its scenes from.

`dentpick trials` stops at a million, so whatever its seed, it never meets a scene that training has used.
"""

from typing import Any

import gymnasium

DEMONSTRATED, PRACTISED, VALIDATED = 10**9, 2 * 10**9, 3 * 10**9  # the first trial of each


class PracticeScenes(gymnasium.Wrapper):
    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        return self.env.reset(seed=seed, options={"trial": PRACTISED})
