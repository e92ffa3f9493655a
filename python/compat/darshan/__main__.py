import sys

from rankscope.darshan.cli import main

sys.exit(main())
