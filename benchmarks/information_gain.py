"""information_gain beside mutual_info_classif, on word pairs from GUM's training set."""

import numpy as np
from _common import DATA, IS_QUICK, best_times, peak_megabytes, print_header, print_row
from sklearn.feature_selection import mutual_info_classif

from sklearn_discourse import WordPairs, information_gain
from sklearn_discourse.datasets import load_gum


def main():
    pairs, y = load_gum(DATA / "gum", split="train", return_X_y=True)
    X = WordPairs(min_df=30 if IS_QUICK else 5).fit_transform(pairs).astype(np.int32)
    scores = {}

    def ours():
        scores["ours"] = information_gain(X, y)

    def stock():
        scores["stock"] = mutual_info_classif(X, y, discrete_features=True)

    seconds = best_times({"ours": ours}) | best_times({"stock": stock}, repeats=1)
    print_header("Rows × features", "Ours", "Stock", "Speed", "Largest difference", "Our memory")
    print_row(
        f"{X.shape[0]:,} × {X.shape[1]:,}",
        f"{seconds['ours']:.3f} s",
        f"{seconds['stock']:.0f} s",
        f"{seconds['stock'] / seconds['ours']:,.0f}×",
        f"{np.abs(scores['ours'] - scores['stock']).max():.0e}",
        f"{peak_megabytes(ours):.1f} MB",
    )


if __name__ == "__main__":
    main()
