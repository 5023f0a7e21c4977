"""Every setting of a tagger, and how the chosen ones override a preset."""

import difflib
import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from ner.errors import SettingsError
from ner.features.templates.attributes import parse_template
from ner.presets import HMM_TEMPLATES, PRESETS

logger = logging.getLogger(__name__)


def _setting(default: Any, meaning: str, **limits: Any) -> Any:
    """`limits` are `choices`, `least` and `below`. Each setting is also a flag of `train`."""
    return field(default=default, metadata={"help": meaning, **limits})


def _rate(default: float, meaning: str) -> Any:
    return _setting(default, meaning, least=0, below=1)


@dataclass(frozen=True)
class Config:
    """A tagger's settings. The defaults are those of the assignment's RNN."""

    preset: str = "rnn"

    # Features
    embed_size: int = _setting(50, "size of word and case embeddings; 0 for none", least=0)
    embed_scale: float = _setting(1.0, "deviation of an embedding's first values", least=0)
    vocab_size: int = _setting(10_000, "how many frequent words get an embedding", least=0)
    window_size: int = _setting(1, "neighbours on each side in a token's features", least=0)
    zero_digits: bool = _setting(False, "read every digit as 0, so that new numbers look familiar")
    tune_vectors: bool = _setting(True, "start embeddings from --vectors; else keep those frozen")
    extra_vectors: int = _setting(320_000, "frozen vectors kept beyond training's words", least=0)
    char_filters: int = _setting(0, "filters of the character CNN; 0 for none", least=0)
    templates: tuple[str, ...] = _setting((), "hand-made features, such as 'suffix3[0]'")
    pretrained: str = _setting("", "a BERT-family model to fine-tune: a hub name or a folder")
    max_pieces: int = _setting(256, "pieces that it reads at once", least=96)
    context: bool = _setting(True, "let it see the neighbouring sentences of a document")
    recase: bool = _setting(False, "let it read a word in capitals in its most familiar case")
    frozen_share: float = _rate(0.0, "share of its layers, from the bottom, that are not tuned")
    precision: str = _setting(
        "auto",
        "of its matrix products; auto is bfloat16 on a CPU that has it",
        choices=("auto", "float32", "bfloat16"),
    )

    # Encoder
    encoder: str = _setting(
        "recurrent",
        "what puts a token in context",
        choices=("none", "window", "recurrent", "cnn", "idcnn", "transformer"),
    )
    cell: str = _setting("rnn", "the recurrent cell", choices=("rnn", "gru", "lstm"))
    bidirectional: bool = _setting(False, "run the recurrent cell in both directions")
    hidden_size: int = _setting(300, "hidden units (for each direction)", least=1)
    layers: int = _setting(1, "layers of the encoder; for idcnn, passes of its block", least=1)
    heads: int = _setting(4, "attention heads", least=1)

    # Decoder
    decoder: str = _setting(
        "softmax", "how tags are scored together", choices=("softmax", "memm", "crf", "hmm")
    )
    scheme: str = _setting("data", "tag scheme inside the model", choices=("data", "bio", "bioes"))

    # Training
    epochs: int = _setting(10, "passes over the training data, at most", least=1)
    patience: int = _setting(0, "stop after so many epochs with no better dev F1; 0 never", least=0)
    batch_size: int = _setting(32, "sentences or tokens in a batch", least=1)
    batch_unit: str = _setting("sentences", "what that counts", choices=("sentences", "tokens"))
    min_batches: int = _setting(
        0, "shrink batches to give a small corpus so many an epoch", least=0
    )
    sort_batches: bool = _setting(True, "batch sentences of similar length; else draw at random")
    unroll: str = _setting(
        "dynamic",
        "dynamic is the tuned path; static unrolls the graph over padded, random batches",
        choices=("dynamic", "static"),
    )
    optimizer: str = _setting("adam", "the update rule", choices=("adam", "adagrad"))
    learning_rate: float = _setting(0.001, "the step size", least=0)
    warmup_steps: int = _setting(0, "updates over which the step size rises from 0", least=0)
    half_life: float = _setting(0.0, "epochs in which the step size halves; 0 never", least=0)
    linear_decay: bool = _setting(False, "lower the step size to 0 over --epochs")
    weight_decay: float = _setting(0.0, "AdamW's decay, as a multiple of the step size", least=0)
    averaging: float = _rate(0.0, "keep the mean weights of this last share of updates; 0 never")
    max_grad_norm: float = _setting(0.0, "clip gradients to this norm; 0 never", least=0)
    dropout: float = _rate(0.5, "dropout on the encoder's output")
    input_dropout: float = _rate(0.0, "dropout on the features")
    shared_dropout: float = _rate(0.0, "the same, but alike for a word all over a batch: faster")
    inner_dropout: float = _rate(0.0, "dropout between layers")
    word_dropout: float = _rate(0.0, "share of a batch's distinct words that are read as unknown")
    seed: int = _setting(0, "seed of every random choice", least=0, below=2**31)
    epoch_curves: bool = _setting(False, "also draw each epoch's loss as a TensorBoard run")

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check_value(setting.name, getattr(self, setting.name), setting)
        for template in self.templates:
            parse_template(template)
        dense = self.embed_size or self.char_filters or self.pretrained
        if self.encoder == "transformer" and self.hidden_size % self.heads:
            raise SettingsError("--hidden-size must be a multiple of --heads")
        if self.pretrained and self.batch_unit != "tokens":
            raise SettingsError("with --pretrained, batches count pieces; use --preset bert")
        if self.decoder == "hmm" and (dense or self.templates != HMM_TEMPLATES):
            raise SettingsError("an HMM has its own features and no encoder; use --preset hmm")

    @property
    def tags_tokens_alone(self) -> bool:
        """Whether, as in the assignment's window model, each token is an example of its own."""
        return (self.batch_unit, self.encoder, self.decoder) == ("tokens", "window", "softmax")

    def batch_size_for(self, sentences: int, tokens: int) -> int:
        """A small corpus gets smaller batches, so that its epochs still make enough updates."""
        total = tokens if self.batch_unit == "tokens" else sentences
        return min(self.batch_size, max(4, total // (self.min_batches or 1)))

    @classmethod
    def create(cls, preset: str | None = None, **settings: Any) -> "Config":
        """A preset with some settings changed. `pretrained` or `cell="gru"` alone choose theirs."""
        return cls.override({}, {"preset": preset, **settings})

    @classmethod
    def override(cls, recorded: dict[str, Any], settings: dict[str, Any]) -> "Config":
        """A preset, under an earlier run's `recorded` settings, under those chosen now."""
        given = recorded | settings
        by_cell = "gru" if given.get("cell") == "gru" else "rnn"
        implied = recorded.get("preset") or ("bert" if given.get("pretrained") else by_cell)
        preset = settings.get("preset") or implied
        if preset != (recorded.get("preset") or preset):
            raise SettingsError(f"that run's preset is {recorded['preset']}; leave out --preset")
        _check_name("preset", preset, list(PRESETS))
        for name in given:
            _check_name("setting", name, [setting.name for setting in fields(cls)])
        base = PRESETS[preset] | _implied(recorded, PRESETS[preset]) | recorded
        chosen = base | _implied(settings, base) | settings
        chosen["preset"] = preset
        if isinstance(chosen.get("templates"), list):
            chosen["templates"] = tuple(chosen["templates"])
        return cls(**chosen)

    def warn_of_idle(self, names: Iterable[str]) -> None:
        """Say which of these settings make no difference to this model."""
        for group, needed, is_met in _NEEDS:
            for name in () if is_met(self) else sorted(set(group).intersection(names)):
                logger.warning(f"warning: {_flag(name)} has no effect without {needed}")

    def require_same_model(self, trained: "Config") -> None:
        """Refuse settings under which a trained model's weights would not fit."""
        if trained.decoder == "hmm":
            raise SettingsError(
                "an HMM is counted, not fine-tuned; train one with -dt for each file"
            )
        for name in _ARCHITECTURE:
            if getattr(self, name) != getattr(trained, name):
                raise SettingsError(f"--init-from keeps the model's {_flag(name)}")


_ARCHITECTURE = (
    *("embed_size", "window_size", "char_filters", "templates", "encoder", "cell"),
    *("bidirectional", "hidden_size", "layers", "heads", "decoder", "scheme", "pretrained"),
    "zero_digits",
)


# Settings that do something only in some models: what they need, and the test for it.
_NEEDS: list[tuple[tuple[str, ...], str, Callable[[Config], object]]] = [
    (("cell", "bidirectional"), "--encoder recurrent", lambda c: c.encoder == "recurrent"),
    (("heads",), "--encoder transformer", lambda c: c.encoder == "transformer"),
    (("hidden_size", "layers"), "an --encoder", lambda c: c.encoder != "none"),
    (("vocab_size", "embed_scale", "tune_vectors"), "--embed-size", lambda c: c.embed_size),
    (("max_pieces", "context", "recase"), "--pretrained", lambda c: c.pretrained),
    (("frozen_share", "precision"), "--pretrained", lambda c: c.pretrained),
]


def _implied(settings: dict[str, Any], base: dict[str, Any]) -> dict[str, Any]:
    """What some settings need in order to work on a preset that was made without them."""
    implied: dict[str, Any] = {}
    if "cell" in settings or settings.get("bidirectional"):
        implied["encoder"] = "recurrent"
    encoder = settings.get("encoder", implied.get("encoder", "none"))
    if encoder != "none" and base.get("templates") and base.get("embed_size") == 0:
        implied |= {"embed_size": 50, "embed_scale": 0.1}
        implied |= {"optimizer": "adam", "learning_rate": 0.005}
    if encoder == "window" and base.get("window_size") == 0:
        implied["window_size"] = 1
    if "batch_size" in settings:
        implied["min_batches"] = 0
    return implied


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_name(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(str(name), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
        raise SettingsError(f"unknown {kind} {name!r}; {hint}")


def _check_value(name: str, value: Any, setting: Any) -> None:
    kind, limits = type(setting.default), setting.metadata
    if type(value) is not kind and (kind, type(value)) != (float, int):
        wanted = f"of type {kind.__name__}"
    elif value not in limits.get("choices", [value]):
        wanted = f"one of {', '.join(limits['choices'])}"
    elif "least" in limits and not limits["least"] <= value < limits.get("below", math.inf):
        wanted = f"at least {limits['least']} and below {limits.get('below', 'infinity')}"
    else:
        return
    raise SettingsError(f"{_flag(name)} must be {wanted}, not {value!r}")
