"""Judging a card on rows that it did not see."""
