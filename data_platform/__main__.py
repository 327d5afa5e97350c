"""`python -m data_platform` is the command line."""

import sys

from data_platform.cli.main import main

sys.exit(main())
