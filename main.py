"""Start uflviz from a checkout: `python main.py` takes the same arguments as `uflviz`."""

import sys

from uflviz.cli import main

if __name__ == "__main__":
    sys.exit(main())
