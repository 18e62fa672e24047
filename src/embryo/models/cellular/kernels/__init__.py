"""The compiled loops. Each is written once and serves float32 and float64."""
