"""Judging models: splits, metrics, validation and tuning."""
