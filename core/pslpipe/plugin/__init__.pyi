from .options import name_of as name_of
from .options import options_of as options_of
from .options import require_number as require_number
from .options import with_options as with_options
