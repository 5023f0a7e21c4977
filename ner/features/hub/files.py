"""Getting a model's files, and telling a file that it lacks from one that could not be had."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ner.errors import DataError
from ner.features.hub.names import is_hub_name

logger = logging.getLogger(__name__)

_LFS_POINTER = b"version https://git-lfs"
_LONGEST_WAIT = 2_000_000  # seconds; httpcore2 2.19 overflows on a timeout of 2³¹ milliseconds
_commits: dict[str, str] = {}  # a model's first file settles which commit the others come from


class _Unanswered(DataError):
    """The hub is out of reach, or is a mirror that refuses what it lacks: the file may exist."""


def model_file(name: str, filename: str) -> Path | None:
    """One of a model's files, downloaded if need be. None means that it surely has no such file."""
    if is_hub_name(name):
        return _download(name, filename)
    if not Path(name).is_dir():
        raise DataError(f"{name}: no such folder; check the path")
    if not (path := Path(name, filename)).is_file():
        return None
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise DataError(f"{path} is only a Git LFS pointer; run `git lfs pull` in {name}")
    return path


def first_file(name: str, *filenames: str) -> Path | None:
    """The first to be had of several files, any of which would do."""
    doubts = []
    for filename in filenames:
        try:
            if path := model_file(name, filename):
                return path
        except _Unanswered as doubt:
            doubts.append(doubt)
    if doubts:
        raise doubts[0]
    return None


def required_file(name: str, filename: str) -> Path:
    if not (path := model_file(name, filename)):
        raise DataError(f"{name} lacks {filename}; {remedy(name)}")
    return path


def read_json(name: str, filename: str) -> dict:
    path = required_file(name, filename)
    try:
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    except ValueError, RecursionError:
        pass
    raise DataError(f"{path} is damaged; fetch the model again")


def remedy(name: str) -> str:
    """For a missing file. A mirror says the same of a model that it does not have at all."""
    if is_hub_name(name) and not commit_of(name):
        return "there is no such path, and the hub may have no such model, so check the spelling"
    return "fetch the whole model again, or choose another"


def commit_of(name: str) -> str | None:
    """The commit that this process has taken a hub model's files from, if it has taken any."""
    return _commits.get(name)


@contextmanager
def pinned(commits: Mapping[str, str]) -> Iterator[None]:
    """Meanwhile, the models of these names come from these commits."""
    for name, commit in commits.items():
        if not re.fullmatch("[0-9a-f]{40}", str(commit)):
            raise DataError(f'{name}: {commit!r} is no full commit; mend or remove it in "commits"')
    earlier = {name: _commits[name] for name in commits if name in _commits}
    _commits.update(commits)
    try:
        yield
    finally:
        for name in commits:
            del _commits[name]
        _commits.update(earlier)


def announce(name: str) -> None:
    """Name a model that came from the hub. As a warning, so that a quiet program shows it too."""
    if commit := commit_of(name):
        logger.warning(f"Using {name} from the Hugging Face hub, at commit {commit[:12]}.")


def _download(name: str, filename: str) -> Path | None:
    import huggingface_hub as hub
    from huggingface_hub import constants

    for timeout in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, timeout, min(getattr(constants, timeout), _LONGEST_WAIT))
    repository, _, revision = name.partition("@")
    commit = commit_of(name)
    try:
        known = commit and hub.try_to_load_from_cache(repository, filename, revision=commit)
        if known is hub._CACHED_NO_EXIST:  # which is public, despite its name
            return None
        path = Path(hub.hf_hub_download(repository, filename, revision=commit or revision or None))
    except Exception as error:  # its own, and those of whichever HTTP library it uses
        if problem := _explain(name, filename, error):
            raise problem from error
        return None
    _commits.setdefault(name, path.parents[filename.count("/")].name)  # snapshots/COMMIT/filename
    return path


def _explain(name: str, filename: str, error: BaseException) -> DataError | None:
    """What went wrong, unless it is only that the file does not exist."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):  # not cached, and the request failed
        error = error.__cause__ or error
    log_in = "log in with `hf auth login`"
    match error:
        case errors.GatedRepoError():
            return DataError(f"{name} is gated; accept its terms on the hub, and {log_in}")
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            advice = f"check the spelling, or if it is private, {log_in}"
            return DataError(f"{name}: no such path, and no such model on the hub; {advice}")
        case errors.RevisionNotFoundError():
            if commit := commit_of(name):
                return DataError(f"{name} has lost commit {commit[:12]}; for its latest, add @main")
            return DataError(f"{name}: the model has no such revision; check what follows the @")
        case errors.OfflineModeIsEnabled():
            return _Unanswered(f"{name}: {filename} is not in the cache; unset HF_HUB_OFFLINE")
        case errors.HfHubHTTPError():
            status = error.response.status_code
            answer = f"{name}: the hub answered {status} for {filename}"
            if status == 404:
                return None
            if status in (401, 403):
                return _Unanswered(f"{answer}; check the name and your access, or {log_in}")
            return DataError(f"{answer}; try again later")
        case OSError(filename=str(place), strerror=str(reason)):
            return DataError(f"{place}: {reason}; set HF_HOME to another place for {name}")
    return _Unanswered(f"{name}: cannot get {filename} from the hub; check the connection")
