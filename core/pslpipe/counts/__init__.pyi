from .answers import Answered as Answered
from .backends import Counts as Counts
from .backends import InMemory as InMemory
from .counting import CodedRows as CodedRows
from .logistic import fit_intercept as fit_intercept
from .logistic import fit_logistic as fit_logistic
from .patterns import Patterns as Patterns
from .rules import points_array as points_array
