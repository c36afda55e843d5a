"""A head start for a small parser's word embeddings, from those of its teacher's encoder."""

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from skorch.callbacks import Callback

from sklearn_discourse import WordVectors

# Adam moves a rare word by about 0.2 each time that it occurs, which would drown a smaller start.
_SPREAD = 0.4


class PretrainedEmbeddings(Callback):
    """Starts each word of a new parser's vocabulary from the encoder's input embeddings."""

    def __init__(self, parser, encoder):
        self.parser, self.encoder = parser, encoder

    def on_train_begin(self, net, **kwargs):
        if net.history:
            return
        name, revision = self.encoder
        vectors = WordVectors.from_pretrained(name, revision=revision)
        table = net.task.module.embedder.words.weight
        words = self.parser.model_["vocabulary"]
        rows = np.zeros((len(words), vectors.size))
        rows[[word in vectors for word in words]] = [vectors[w] for w in words if w in vectors]
        rows = PCA(table.shape[1], whiten=True, random_state=0).fit_transform(normalize(rows))
        with torch.no_grad():
            table[1:] = torch.from_numpy(_SPREAD * rows)
