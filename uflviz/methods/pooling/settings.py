"""The settings of convolution and pooling."""

from dataclasses import replace

from uflviz.data.dataset import Dataset
from uflviz.methods.autoencoder import settings as autoencoder
from uflviz.methods.softmax.labels import labelled
from uflviz.methods.sparse_coding import stage as coding
from uflviz.training import common_settings
from uflviz.training.kinds import Choice, Count, Linear, Switch, rounded
from uflviz.training.settings import Setting, Settings

LEARNER = Setting(
    "learner",
    Choice(("sparse-autoencoder", "sparse-coding", "none")),
    "sparse-autoencoder",
    "What learns the filters. With none they stay random, or as a saved run has left them.",
    label="Filters learned by",
)
BETA = autoencoder.BETA.at(5.0).only_when(LEARNER, "sparse-autoencoder")
RHO = autoencoder.RHO.at(0.02).only_when(LEARNER, "sparse-autoencoder")
LAMBDA = common_settings.LAMBDA.at(3e-3).only_when(LEARNER, "sparse-autoencoder")
SPARSITY = replace(coding.LAMBDA.at(1.0), name="sparsity").only_when(LEARNER, "sparse-coding")
HIDDEN = replace(common_settings.HIDDEN.at(128), label="Filters")
PATCH = Setting(
    "patch",
    Count(2, 64),
    6,
    "The side of the patches that the filters are learned from, and so of the filters.",
    label="Patch size",
)
THRESHOLD = Setting(
    "threshold",
    Linear(0.0, 3.0),
    1.0,
    "A filter's response counts only by as much as it exceeds this. More gives sparser maps.",
    label="Response threshold",
)
REGIONS = Setting(
    "regions",
    Count(1, 64),
    5,
    "Each map is averaged over this many regions down and across. At 1, position is lost.",
    label="Regions a side",
)
SMOOTHING = Setting(
    "smoothing",
    Linear(0.0, 0.5),
    0.02,
    "The share of each label that is spread over all the classes. A little keeps the classifier "
    "from memorising its hardest examples.",
    label="Label smoothing",
)
BASELINES = Setting(
    "baselines",
    Switch(),
    True,
    "At the end, train the same classifier on raw pixels and on random filters, to compare.",
    label="Compare with baselines",
)


def _usual_decay(data: Dataset, settings: Settings) -> float:
    """Return a weight decay that falls with the number of labels."""
    return rounded(min(1e-2, 3 / len(labelled(data, settings).train.x)))


CLASSIFIER_LAMBDA = replace(
    common_settings.LAMBDA,
    name="classifier-lambda",
    help="Weight decay on the classifier. With too little, it memorises its examples.",
    label="Classifier's decay",
    for_data=_usual_decay,
)
ITERATIONS = common_settings.ITERATIONS.at(100)
