import sys

from rankscope.darshan._commands import main

sys.exit(main())
