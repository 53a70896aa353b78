"""Files that ship with uflviz; CREDITS.md names their makers."""
