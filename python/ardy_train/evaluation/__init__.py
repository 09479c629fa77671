"""Measures a model's motion beside real motion."""
