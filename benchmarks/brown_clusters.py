"""Brown clusters of GUM's text, beside the usual stand-in: k-means over skip-gram vectors."""

import time
from itertools import pairwise

import conllu
from _common import DATA, print_header, print_row
from sklearn.cluster import KMeans
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import normalize

from sklearn_discourse import BrownClusters, SkipGram

SHOWN = "Monday", "January", "London", "big", "his", "Yeah", "of"


def read_sentences():
    for path in sorted((DATA / "gum" / "dep").glob("*.conllu")):
        # The words of the Reddit documents are masked.
        if "reddit" not in path.name:
            with path.open(encoding="utf-8") as file:
                for sentence in conllu.parse_incr(file, fields=["id", "form"]):
                    yield [word["form"] for word in sentence if isinstance(word["id"], int)]


def brown(sentences, n_clusters):
    return BrownClusters(n_clusters).train(sentences).look_up(set().union(*sentences))


def k_means(sentences, n_clusters):
    vectors = SkipGram(min_count=1).train(sentences)
    labels = KMeans(n_clusters, random_state=0).fit_predict(normalize(vectors.matrix))
    return dict(zip(vectors, map(str, labels), strict=True))


def bigram_information(sentences, classes):
    rows = (["", *map(classes.get, words), ""] for words in sentences)
    return mutual_info_score(*zip(*(pair for row in rows for pair in pairwise(row)), strict=True))


def main():
    sentences = list(read_sentences())
    print(f"{sum(map(len, sentences)):,} tokens, {len(set().union(*sentences)):,} words")
    print_header("Method", "Clusters", "Seconds", "Mutual information (nats)")
    for method, n_clusters in (brown, 1000), (brown, 3200), (k_means, 1000):
        start = time.process_time()
        classes = method(sentences, n_clusters)
        seconds = time.process_time() - start
        information = bigram_information(sentences, classes)
        print_row(
            method.__name__, len(set(classes.values())), f"{seconds:.0f}", f"{information:.3f}"
        )

    table = BrownClusters(1000).train(sentences)
    print_header("Bit string", "Most frequent words")
    for length, words in (None, SHOWN[:4]), (5, SHOWN[4:]):
        for word in words:
            bits = table[word][:length]
            print_row(f"`{bits}`", " ".join(table.groups(length)[bits][:7]))


if __name__ == "__main__":
    main()
