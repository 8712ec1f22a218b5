"""`python -m dentpick`."""

from dentpick.cli.main import main

if __name__ == "__main__":
    main()
