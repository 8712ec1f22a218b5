import gymnasium
import pytest

from dentpick.envs.demonstrator import Demonstrator


@pytest.fixture
def make():
    made = []

    def build(name="Control-v0", **options):
        made.append(gymnasium.make(f"dentpick:dentpick/{name}", **options))
        return made[-1]

    yield build
    for env in made:
        env.close()


@pytest.fixture(scope="session")
def demonstrated():
    """Each step's action and results. `told` deceives the stack about the instruction."""

    def steps(env, seed, told=None, **options):
        observation, info = env.reset(seed=seed, options=options)
        stack, ends = Demonstrator(info["scan"], told or info["instruction"], env.unwrapped.cell), ()
        while not any(ends):
            action = stack.act(observation)
            observation, reward, *ends, info = env.step(action)
            yield action, observation, reward, *ends, info

    return steps
