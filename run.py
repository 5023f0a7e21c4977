#!/usr/bin/env python3
"""The entry point of a checkout: `python run.py VERB` is the installed `ner VERB`."""

import sys

from ner.cli import main

if __name__ == "__main__":
    sys.exit(main())
