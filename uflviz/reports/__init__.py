"""What is said and drawn about a run: verdicts, comparisons and figures."""
