"""The combinations of a sweep, checked before any is trained, and their folders' names."""

import hashlib
import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from pathlib import Path
from typing import Any

from ner.config import Config, flag, look_up
from ner.errors import SettingsError
from ner.runs.figures import as_text

MAX_RUNS = 10_000
_FILES = ("vectors", "gazetteer")  # the sources that can be varied

# What can be varied, and the type of each.
KINDS: dict[str, type] = {setting.name: setting.metadata["kind"] for setting in fields(Config)}
KINDS |= dict.fromkeys((*_FILES, "init_from"), str) | {"share": float}


@dataclass(frozen=True)
class Combination:
    """One value of each varied setting, over those that all runs have."""

    varied: dict[str, Any]
    base_settings: dict[str, Any]
    base_sources: dict[str, Any]
    idle: frozenset[str] = frozenset()  # varied, but without effect here

    @property
    def effective(self) -> dict[str, Any]:
        return {name: value for name, value in self.varied.items() if name not in self.idle}

    @property
    def settings(self) -> dict[str, Any]:
        own = {name: value for name, value in self.effective.items() if hasattr(Config, name)}
        chosen = self.base_settings | own
        config = Config.create(**chosen)
        return {name: getattr(config, name) for name in chosen}  # in their own types

    @property
    def sources(self) -> dict[str, Any]:
        sources = self.base_sources | {n: self.varied[n] for n in _FILES if n in self.varied}
        if "init_from" in self.varied:
            sources["init_from"] = self.varied["init_from"] or None
        if "vectors" in self.varied and not sources["vectors"]:
            sources.pop("vocab", None)
        return sources

    @property
    def config(self) -> Config:
        return Config.create(**self.settings)

    @property
    def name(self) -> str:
        """Its folder, and so its runs' name in TensorBoard. No two combinations share one."""
        name = ",".join(f"{name}={as_text(value)}" for name, value in self.effective.items())
        plain = re.sub(r"[^\w=,.+-]", "_", name, flags=re.ASCII)[:150]
        if plain == name.lower():  # a file system may not tell upper from lower case
            return name
        return f"{plain}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"

    def without(self, idle: set[str]) -> Combination:
        """A model to fine-tune brings settings of its own, so there nothing can be told."""
        known = set() if self.sources.get("init_from") else idle
        return replace(self, idle=frozenset(known & self.varied.keys()))


def combinations(
    vary: Mapping[str, Any], settings: dict[str, Any], sources: dict[str, Any], repeats: int
) -> list[Combination]:
    """The first name changes slowest. Each combination is to be trained `repeats` times."""
    if "seed" in vary or "seed" in settings:
        raise SettingsError("a sweep's seeds count from 0; give their number with --seeds")
    axes = {name: _axis(name, values) for name, values in vary.items()}
    for name in axes.keys() & (settings.keys() | sources.keys()):
        raise SettingsError(f"{name} is varied, so leave out {flag(name)}")
    if (runs := repeats * math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise SettingsError(f"that makes {runs:,} runs, and {MAX_RUNS:,} is the most; vary less")
    points = (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))
    return [Combination(point, settings, sources) for point in points]


def _axis(name: str, values: Any) -> list[Any]:
    look_up("setting", name, KINDS)
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise SettingsError(f"give a list of values for {name}")
    checked = [_checked(name, value) for value in values]
    return list({repr(value): value for value in checked}.values())


def _checked(name: str, value: Any) -> Any:
    if name == "share":
        if not isinstance(value, Real) or not 0 < float(value) <= 1:
            raise SettingsError(f"a share must be above 0 and at most 1, not {value!r}")
        return float(value)
    if name == "init_from":
        return os.fspath(value or "")
    if name in _FILES:
        paths = [value] if isinstance(value, str | Path) else value or ()
        return [os.fspath(path) for path in paths if path]
    return getattr(Config.create(**{name: value}), name)
