"""What several methods share above the maths: noise, verdicts, diagrams and walkthroughs."""
