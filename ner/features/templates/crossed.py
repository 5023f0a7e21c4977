"""Templates that also look at the tag before, such as `tag[-1]+lower[0]`."""

from typing import Self

from ner.config import Config
from ner.errors import SettingsError
from ner.features.feature import Sources
from ner.features.templates.attributes import PREVIOUS_TAG, beside_previous_tag
from ner.features.templates.feature import Templates
from ner.features.templates.index import FeatureIndex
from ner.preprocessing.words import Text


class CrossedTemplates(Templates):
    """Each feature has a weight for every pair of tags. Its index knows the rest of a template."""

    name = "crossed"

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Self | None:
        rests = [rest for each in config.templates if (rest := beside_previous_tag(each))]
        if not rests:
            return None
        if config.decoder == "softmax":
            raise SettingsError(f"a softmax cannot see {PREVIOUS_TAG}; use --decoder memm or crf")
        return cls(FeatureIndex(rests, list(train.columns))).extended(config, train)
