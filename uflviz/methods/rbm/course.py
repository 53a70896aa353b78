"""The RBM of the fourth assignment of Hinton's "Neural Networks for Machine Learning"."""

from uflviz.arrays import Weights
from uflviz.methods.rbm.model import ContrastiveDivergence
from uflviz.methods.rbm.randomness import CourseRandomness
from uflviz.methods.rbm.stage import RbmStage
from uflviz.training.stage import Task


class CourseRbm(RbmStage):
    """It has no biases, and draws binary pixels from each batch before it learns."""

    blown_up = 1e4  # students try wild rates, and the course's code still prints figures for them

    def __init__(self, hidden: int, sample_last: bool) -> None:
        contrast = ContrastiveDivergence(sample_data=True, sample_last=sample_last)
        super().__init__(hidden, randomness=CourseRandomness(), contrast=contrast)

    def initial(self, task: Task) -> Weights:
        return {"W": self.randomness.start(task, self.hidden, task.x.shape[1])}
