"""From examples to the model's units, and back."""
