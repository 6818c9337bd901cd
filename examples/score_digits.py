"""Write digits.csv: 24 classifiers, scored on the same held-out handwritten digits.

The images are scikit-learn's copy of the UCI optical digits (Alpaydin and Kaynak, CC BY 4.0).
"""

import csv
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd

CANDIDATES = {
    **{f"svm-gamma-{g}": SVC(gamma=g) for g in (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)},
    **{f"knn-{k}": KNeighborsClassifier(k) for k in (1, 3, 5, 9, 15)},
    **{f"logistic-C-{c}": LogisticRegression(C=c, max_iter=2000) for c in (0.01, 0.1, 1, 10, 100)},
    **{f"forest-{t}": RandomForestClassifier(t, random_state=0) for t in (5, 20, 80, 320)},
    **{f"tree-{d}": DecisionTreeClassifier(max_depth=d, random_state=0) for d in (3, 5, 8, 12)},
}


def main():
    images, digits = load_digits(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(
        images / 16, digits, test_size=800, random_state=0
    )
    fitted = {name: model.fit(train_x, train_y) for name, model in CANDIDATES.items()}
    scores = rd.evaluate(fitted, test_x, test_y)
    with Path(__file__).with_name("digits.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(scores.names)
        writer.writerows(scores.values.astype(int))


if __name__ == "__main__":
    main()
