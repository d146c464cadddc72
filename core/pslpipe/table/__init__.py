"""Users' frames, outcomes and weights, read into typed columns."""
