"""`download`: fetch a public data set and print its folder."""

import argparse
from pathlib import Path

from ner.studies.datasets import DATASETS, GITHUB, download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", choices=DATASETS, help="the data set")
    add("--data-dir", type=Path, default="data", metavar="DIR", help="where its folder goes (data)")
    add("--mirror", default=GITHUB, metavar="URL", help="a server to use in place of %(default)s")


def run(args: argparse.Namespace) -> None:
    print(download(args.name, args.data_dir, args.mirror))
