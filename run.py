#!/usr/bin/env python3
"""The entry point of a checkout: `python run.py VERB` is the installed `ner VERB`."""

from ner.cli import program

if __name__ == "__main__":
    program()
