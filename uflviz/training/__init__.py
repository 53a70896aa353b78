"""The training contract (settings, state, stage), and the stages that experiments share."""
