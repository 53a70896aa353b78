"""The experiments on autoencoders with one hidden layer."""

from uflviz.methods.autoencoder.contractive import CONTRACTIVE
from uflviz.methods.autoencoder.denoising import DENOISING
from uflviz.methods.autoencoder.sparse import SPARSE

EXPERIMENTS = (SPARSE, DENOISING, CONTRACTIVE)
