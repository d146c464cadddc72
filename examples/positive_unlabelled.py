"""Hide most of the malignant diagnoses in a public table, and learn a card for malignancy all the same."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from pslpipe import ProbabilisticScoringList, PUClassifier

X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, 1 - benign, stratify=benign, random_state=0)
diagnosed = (y_train * (np.random.default_rng(0).random(len(y_train)) < 0.4)).rename("malignant")

card = ProbabilisticScoringList(pu="two-step", max_stages=4).fit(X_train, diagnosed)
print(card.describe())
print(f"\nThe true prior is {y_train.mean():.1%}.")

for name, model in {"card": card, "PUClassifier": PUClassifier().fit(X_train, diagnosed)}.items():
    print(
        f"Test AUC of the {name}, against the true labels: {roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]):.3f}"
    )

suspects = card.unlabelled_proba_.head(20)
print(f"Of the 20 most suspect unlabelled rows, {y_train[suspects.index].sum()} are malignant.")
