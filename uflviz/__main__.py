"""`python -m uflviz`, for where the `uflviz` command is not on the path."""

import sys

from uflviz.cli import main

if __name__ == "__main__":
    sys.exit(main())
