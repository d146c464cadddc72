"""Columns that are no predictors, whatever they seem to say about the outcome."""
