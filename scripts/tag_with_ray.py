"""Tag a folder of JSON Lines or Parquet files with Ray Data (the extra `ray`).

    python scripts/tag_with_ray.py -m MODEL news/ tagged/

Each file is written again under its own name, every record with its `entities` added.
"""

import argparse
import gzip
import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

import ner
from ner.cli.flags import add_column_flag, add_model_flag
from ner.cli.tag import entity_records, with_entities
from ner.corpus.exact_json import json_lines
from ner.corpus.formats.sides import GUESSES, GUESSES_BESIDE_LABELS
from ner.corpus.raw_text import read_raw_text
from ner.files import replacing

ENDINGS = (".jsonl", ".jsonl.gz", ".parquet")


def tag_json_lines(tagger: ner.Tagger, source: Path, target: Path, column: str) -> None:
    with gzip.open(target, "wb") if target.suffix.lower() == ".gz" else target.open("wb") as file:
        for record in with_entities(tagger, read_raw_text(source, column)):
            file.write(json_lines([record]).encode())


def tag_parquet(tagger: ner.Tagger, source: Path, target: Path, column: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    entity = {"start": "int64", "end": "int64", "label": "string", "text": "string"}
    guesses = pa.list_(pa.struct(entity | {"confidence": "double"}))
    try:
        with pq.ParquetFile(source) as file:
            if column not in file.schema_arrow.names:
                raise ner.DataError(f"no column {column!r}; name it with --column")
            types = {field.name: field.type for field in file.schema_arrow}
            has_labels = types.get(GUESSES, guesses) != guesses
            added = pa.field(GUESSES_BESIDE_LABELS if has_labels else GUESSES, guesses)
            kept = [field for field in file.schema_arrow if field.name != added.name]
            schema = pa.schema([*kept, added], file.schema_arrow.metadata)
            with pq.ParquetWriter(target, schema) as writer:
                for batch in file.iter_batches(4096):
                    texts = ("" if text is None else text for text in batch[column].to_pylist())
                    found = pa.array(map(entity_records, tagger.tag_many(texts)), added.type)
                    writer.write(pa.record_batch([*(batch[f.name] for f in kept), found], schema))
    except pa.ArrowException as error:
        raise ner.DataError(f"not readable as Parquet ({error}); copy it again") from None


def tag_file(tagger: ner.Tagger, source: Path, target: Path, column: str) -> str:
    """Write the whole of `target` or none of it; returns what went wrong, if anything."""
    tag = tag_parquet if source.suffix.lower() == ".parquet" else tag_json_lines
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            tag(tagger, source, scratch, column)
    except (ner.NerError, OSError) as error:
        return str(error) if str(source) in str(error) else f"{source}: {error}"
    return ""


class Worker:
    """Lives in a process of Ray's, and is handed one file after another."""

    def __init__(self, tagger_reference: Any, source: Path, target: Path, column: str) -> None:
        import ray

        self.tagger = ray.get(tagger_reference)
        self.source, self.target, self.column = source, target, column

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        paths = self.source / row["item"], self.target / row["item"]
        return {"problem": tag_file(self.tagger, *paths, self.column)}


def start_ray(address: str | None) -> None:
    """Join a cluster, or start a Ray that talks to this machine alone."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this means loopback
    import ray
    from ray._private.node import Node

    # With dashboard and statistics off, Ray's API server would still ask the clouds' metadata
    # services where it runs. No setting stops that, and nothing here needs the server.
    with mock.patch.object(Node, "start_api_server"):
        ray.init(
            address or "local",
            include_dashboard=False,
            logging_level=logging.ERROR,
            runtime_env={"py_modules": [str(Path(ner.__file__).parent)]},
        )


def find_files(source: Path, target: Path) -> list[str]:
    """The files to tag, named from `source`."""
    if target.resolve().is_relative_to(source.resolve()):
        raise ner.SettingsError(f"{target} is inside the input; write to another folder")
    if target.is_file() or any(path.is_file() for path in target.rglob("*")):
        raise ner.SettingsError(f"{target} already holds files; write to a new folder")
    paths = (path for path in sorted(source.rglob("[!.]*")) if path.is_file())
    files = [str(path.relative_to(source)) for path in paths]
    if not (names := [name for name in files if name.lower().endswith(ENDINGS)]):
        raise ner.DataError(f"{source} is no folder of files ending in {', '.join(ENDINGS)}")
    if others := sorted(set(files).difference(names)):
        print(f"Leaving out {len(others):,} other file(s), such as {others[0]}", file=sys.stderr)
    return names


def run(args: argparse.Namespace) -> list[str]:
    """Tag every file that can be tagged; returns the problems of the others."""
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise ner.SettingsError("this needs Ray Data; install it with: pip install '.[ray]'")
    if args.workers is not None and args.workers < 1:
        raise ner.SettingsError(f"--workers must be at least 1, not {args.workers}")
    names = find_files(args.input, args.output)
    tagger = ner.load(args.model_path)
    start_ray(args.address)
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    workers = args.workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
    results = ray.data.from_items(names, override_num_blocks=len(names)).map(
        Worker,
        fn_constructor_args=(ray.put(tagger), args.input.resolve(), args.output.resolve()),
        fn_constructor_kwargs={"column": args.column},
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(workers, len(names))),
        num_cpus=1,
    )
    problems = sorted(row["problem"] for row in results.iter_rows() if row["problem"])
    print(f"Tagged {len(names) - len(problems):,} of {len(names):,} file(s).", file=sys.stderr)
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    add_model_flag(parser)
    add_column_flag(parser)
    add = parser.add_argument
    add("input", metavar="IN", type=Path, help=f"a folder of {', '.join(ENDINGS)} files")
    add("output", metavar="OUT", type=Path, help="a new folder")
    add("--workers", type=int, help="at most so many processes (default: one for each CPU)")
    add("--address", help="a cluster whose nodes all see IN and OUT (default: a local Ray)")
    try:
        problems = run(parser.parse_args())
    except (ner.NerError, OSError) as error:
        problems = [str(error)]
    sys.exit("\n".join(f"error: {problem}" for problem in problems) or 0)


if __name__ == "__main__":
    main()
