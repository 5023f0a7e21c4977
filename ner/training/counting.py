"""An HMM needs no descent: one pass of counting gives its weights."""

from collections.abc import Iterator

from ner.config import reads
from ner.errors import SettingsError
from ner.features.templates.feature import Templates
from ner.model import hmm
from ner.model.backend import tf
from ner.presets import HMM_TEMPLATES
from ner.training.fitter import Fitter, Update
from ner.training.schedule import Schedule


@reads("constraints")
class HmmFitter(Fitter):
    def add_learning(self) -> list[tf.Operation]:
        if len(self.model.featurizer.features) > 1 or self.config.templates != HMM_TEMPLATES:
            raise SettingsError(
                "an HMM counts words, and takes no other features; use --preset hmm as it is, "
                "or --preset crf"
            )
        self.schedule = Schedule(self.config, epochs=1)
        return []

    def run_epoch(self, epoch: int, step: int) -> Iterator[Update]:
        featurizer, arrays = self.model.featurizer, self.examples.per_token
        variables = self.model.context.shown
        ids, size = arrays[Templates.name], variables[Templates.name].shape[0]
        rules = featurizer.tagset.rules(self.config.constraints)
        tables = hmm.estimate(ids, size, arrays["labels"], self.examples.starts, rules)
        values = {variables[name].op.name: table for name, table in tables._asdict().items()}
        self.model.weights.assign(self.session, values)
        yield Update(len(arrays["labels"]), self.tags_and_loss(self.examples)[1], {})
