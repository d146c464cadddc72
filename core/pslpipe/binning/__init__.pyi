from .bins import Bins as Bins
from .planning import Planner as Planner
