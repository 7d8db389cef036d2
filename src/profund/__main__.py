"""`python -m profund`."""

import sys

from profund.cli import main

sys.exit(main())
