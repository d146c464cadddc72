from .losses import ScorerLoss as ScorerLoss
