"""Every speed figure in the docs. Give some sections' names to run only those."""

import sys
from importlib import import_module

SECTIONS = "steps", "processes", "sizes", "datasets", "control"

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        section = import_module(name)
        print(f"\n# {section.__doc__.splitlines()[0]}", flush=True)
        section.main()
