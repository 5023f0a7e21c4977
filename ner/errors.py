"""The exceptions this package raises. Each message is one line that says what to do next."""


class NerError(Exception):
    """Anything the user can put right; the command line prints it without a traceback."""


class DataError(NerError):
    """A corpus, text or vector file that cannot be used as it is."""


class SettingsError(NerError):
    """An unknown setting, or a value that makes no sense."""


class ModelError(NerError):
    """A run folder that cannot be written, resumed or loaded."""


class TrainingError(NerError):
    """Training that cannot go on, as when the loss is no longer a number."""
