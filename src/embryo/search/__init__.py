"""The searches. Each sees objectives, not the model's insides."""
