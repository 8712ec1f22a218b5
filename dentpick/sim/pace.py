"""How finely the physics is stepped."""

from dataclasses import dataclass

GENTLE_GRIP, ITERATIONS_A_NEWTON = 15.0, 5


@dataclass(frozen=True)
class Pace:
    step: float  # seconds
    steps_per_tick: int  # watchers and guards run once a tick
    iterations: int  # of the solver

    def iterations_for(self, grip_force: float) -> int:
        """The solver builds a grip up bit by bit. Cut short, it presses too weakly, and cones creep."""
        return self.iterations if grip_force <= GENTLE_GRIP else round(ITERATIONS_A_NEWTON * grip_force)


FINE = Pace(1 / 200, 4, 40)
COARSE = Pace(1 / 150, 3, 30)  # for learning, where steps are counted in millions
