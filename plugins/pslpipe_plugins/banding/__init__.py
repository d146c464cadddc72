"""Bands and points for given columns, without a search. Editing and credit scorecards share them."""
