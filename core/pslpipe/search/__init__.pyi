from .losses import ScorerLoss as ScorerLoss
from .losses import stage_loss as stage_loss
from .losses import weighted as weighted
