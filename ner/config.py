"""Every setting of a tagger. A run's are those of its preset, under the user's overrides."""

import difflib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

from ner.errors import SettingsError
from ner.presets import PRESETS


def _setting(default: Any, meaning: str, **more: Any) -> Any:
    """Each setting is also a flag of `train`.

    `more` may limit it (`choices`, `least`, `below`), give the `kind` that a default of None does
    not show, say that weights are `shaped` by it, or open a `group` of the help.
    """
    return field(default=default, metadata={"help": meaning, "kind": type(default), **more})


def _rate(default: float, meaning: str) -> Any:
    return _setting(default, meaning, least=0, below=1)


def _size(default: int, meaning: str, least: int = 0, **more: Any) -> Any:
    return _setting(default, meaning, least=least, shaped=True, **more)


@dataclass(frozen=True)
class Config:
    """A tagger's settings. The defaults are those of the assignment's RNN."""

    preset: str = _setting("rnn", "the named choice of settings that the others override")

    embed_size: int = _size(50, "size of word and case embeddings; 0 for none", group="features")
    embed_scale: float = _setting(1.0, "deviation of a word embedding's first values", least=0)
    vocab_size: int = _setting(10_000, "how many frequent words get an embedding", least=0)
    window_size: int = _size(1, "neighbouring words on each side in a token's features")
    zero_digits: bool = _setting(False, "read every digit as 0", shaped=True)
    tune_vectors: bool = _setting(True, "start embeddings from --vectors; else keep those frozen")
    extra_vectors: int = _setting(320_000, "frozen vectors kept beyond training's words", least=0)
    char_filters: int = _size(0, "filters of the character CNN; 0 for none")
    document_size: int = _size(0, "size of what a word's document says of it; 0 for none")
    templates: tuple[str, ...] = _setting((), "hand-made features, as 'suffix3[0]'", shaped=True)
    feature_column: tuple[str, ...] = _setting(
        (), "another column of the corpus as input, by name or number; repeatable", shaped=True
    )
    features: tuple[str, ...] = _setting((), "features of your own, by name", shaped=True)
    pretrained: str = _setting(
        "", "a BERT-family model to fine-tune: a hub name, a folder, or auto", shaped=True
    )
    max_pieces: int = _setting(256, "word pieces that a pretrained model reads at once", least=96)
    context: bool = _setting(True, "let a pretrained model see a document's other sentences")
    recase: bool = _setting(False, "let a pretrained model read LONDON as London")
    frozen_share: float = _rate(0.0, "share of a pretrained model's layers that are not tuned")
    precision: str = _setting(
        "auto",
        "type of a pretrained model's products; auto tags in float32, and may train in bfloat16",
        choices=("auto", "float32", "bfloat16"),
    )

    encoder: str = _setting(
        "recurrent",
        "what puts a token in context: none, window, recurrent, cnn, idcnn or transformer",
        shaped=True,
        group="encoder",
    )
    cell: str = _setting("rnn", "the recurrent encoder's cell: rnn, gru or lstm", shaped=True)
    bidirectional: bool = _setting(False, "run the recurrent cell in both directions", shaped=True)
    hidden_size: int = _size(300, "the encoder's hidden units, for each direction", least=1)
    layers: int = _size(1, "layers of the encoder; for idcnn, passes of its block", least=1)
    heads: int = _size(4, "attention heads of the transformer encoder", least=1)

    decoder: str = _setting(
        "softmax",
        "how tags are scored together: softmax, memm, crf or hmm",
        shaped=True,
        group="decoder",
    )
    scheme: str = _setting(
        "data", "the tag scheme inside the model", choices=("data", "bio", "bioes"), shaped=True
    )
    constraints: bool = _setting(True, "rule out tag sequences that break the scheme")

    epochs: int | None = _setting(
        None,
        "passes over the training data; by default enough for --min-epochs and --min-updates",
        kind=int,
        least=1,
        group="training",
    )
    min_epochs: int = _setting(10, "passes over a large corpus, if --epochs is not given", least=1)
    min_updates: int = _setting(2000, "updates to make at least, if --epochs is not given", least=0)
    patience: int = _setting(0, "stop after so many dev scores with no better F1; 0 never", least=0)
    batch_size: int = _setting(32, "sentences or tokens in a batch, at most", least=1)
    batch_unit: str = _setting(
        "sentences", "what --batch-size counts", choices=("sentences", "tokens")
    )
    min_batches: int = _setting(150, "shrink batches until an epoch has so many; 0 never", least=0)
    sort_batches: bool = _setting(True, "batch sentences of similar length; else draw at random")
    unroll: str = _setting(
        "dynamic",
        "dynamic is the tuned path; static unrolls the graph over padded, random batches",
        choices=("dynamic", "static"),
    )
    optimizer: str = _setting("adam", "the rule that updates weights", choices=("adam", "adagrad"))
    learning_rate: float = _setting(0.001, "the optimiser's step size", least=0)
    fresh_rate: float = _setting(
        1.0, "times --learning-rate, for the weights beside a pretrained model's", least=0
    )
    zero_output: bool = _setting(False, "start the output layer at zero, not at random")
    warmup_steps: int = _setting(0, "updates over which the step size rises from 0", least=0)
    half_life: float = _setting(0.0, "epochs in which the step size halves; 0 never", least=0)
    linear_decay: bool = _setting(False, "lower the step size to 0 over the run")
    weight_decay: float = _setting(0.0, "AdamW's decay, as a multiple of the step size", least=0)
    averaging: float = _rate(0.0, "keep the mean weights of this last share of updates; 0 never")
    max_grad_norm: float = _setting(0.0, "clip gradients to this norm; 0 never", least=0)
    dropout: float = _rate(0.5, "dropout on the encoder's output")
    input_dropout: float = _rate(0.0, "dropout on the features")
    shared_dropout: float = _rate(0.0, "dropout on a word's features, alike all over a batch")
    inner_dropout: float = _rate(0.0, "dropout between layers")
    word_dropout: float = _rate(0.0, "share of a batch's distinct words that are read as unknown")
    seed: int = _setting(0, "seed of every random choice", least=0, below=2**31)
    epoch_curves: bool = _setting(False, "also draw each epoch's loss as a TensorBoard run")

    def __post_init__(self) -> None:
        for setting in fields(self):
            object.__setattr__(self, setting.name, _checked(setting, getattr(self, setting.name)))

    @classmethod
    def create(cls, preset: str | None = None, **settings: Any) -> Config:
        """A preset with some settings changed. `pretrained` or `cell="gru"` alone choose theirs."""
        by_cell = "gru" if settings.get("cell") == "gru" else "rnn"
        preset = preset or ("bert" if settings.get("pretrained") else by_cell)
        for name in settings:
            look_up("setting", name, {setting.name: setting for setting in fields(cls)})
        return cls(preset=preset, **look_up("preset", preset, PRESETS) | settings)


def reads[Part](*names: str, **only_if: Callable[[Config], object]) -> Callable[[Part], Part]:
    """Declare the settings that a part reads, so that a flag with no effect can be named."""

    def declare(part: Any) -> Any:
        inherited = getattr(part, "settings", {})
        part.settings = inherited | dict.fromkeys(names, lambda _: True) | only_if
        return part

    return declare


def read_by(parts: Iterable[object], config: Config) -> set[str]:
    """The settings that these parts read. One that declares nothing may read any."""
    anything = {setting.name: lambda _: True for setting in fields(config)}
    declared = (getattr(part, "settings", anything) for part in parts)
    return {name for settings in declared for name, test in settings.items() if test(config)}


def look_up[Part](kind: str, name: Any, known: Mapping[str, Part]) -> Part:
    """The entry that a user named."""
    if isinstance(name, str) and name in known:
        return known[name]
    close = difflib.get_close_matches(str(name), list(known), n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known) or 'none'}"
    raise SettingsError(f"unknown {kind} {name!r}; {hint}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _checked(setting: Field[Any], value: Any) -> Any:
    """The value in the setting's own type, though it came as a NumPy number or a list."""
    limits = setting.metadata
    kind, value = limits["kind"], value.tolist() if hasattr(value, "tolist") else value
    if value is None and setting.default is None:
        return None
    if kind is tuple and isinstance(value, str | int | list | tuple):
        return tuple(map(str, [value] if isinstance(value, str | int) else value))
    if type(value) is not kind and (kind, type(value)) != (float, int):
        wanted = f"of type {kind.__name__}"
    elif value not in limits.get("choices", [value]):
        wanted = f"one of {', '.join(limits['choices'])}"
    elif "least" in limits and not limits["least"] <= value < limits.get("below", math.inf):
        wanted = f"at least {limits['least']} and below {limits.get('below', 'infinity')}"
    else:
        return kind(value)
    raise SettingsError(f"{flag(setting.name)} must be {wanted}, not {value!r}")
