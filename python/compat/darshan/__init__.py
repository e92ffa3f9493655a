"""`rankscope.darshan` under PyDarshan's name."""

import sys

from rankscope.darshan import *  # noqa: F401,F403
from rankscope.darshan import __darshanutil_version__, __version__, datatypes, report  # noqa: F401

# So that `import darshan.backend.cffi_backend` gives the same module, not a second copy.
sys.modules.update({name.partition(".")[2]: module for name, module in sys.modules.copy().items()
                    if name.startswith("rankscope.darshan.") and "._" not in name})
