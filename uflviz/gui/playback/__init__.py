"""Training and other work in threads, and the run that is on screen."""
