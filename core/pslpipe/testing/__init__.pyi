from .checks import check_component as check_component
from .checks import checked_families as checked_families
from .examples import check_learns as check_learns
from .examples import planted_table as planted_table
from .examples import require as require
from .examples import same as same
