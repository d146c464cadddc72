"""Each library's model, fitted, as a function from rows to risks. A library is imported only in its own environment."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def encoder(X):
    """To standardised numbers, with flags for categories and gaps."""
    numbers = list(X.select_dtypes("number"))
    columns = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), X.columns.difference(numbers)),
    )
    return make_pipeline(columns, StandardScaler())


def full_model(name, X, y):
    """Of all columns, with its penalty or its number of trees chosen by cross-validation."""
    if name == "ridge":
        model = LogisticRegressionCV(Cs=np.logspace(-3, 2, 10), scoring="neg_log_loss", max_iter=300)
    else:
        trees = HistGradientBoostingClassifier(learning_rate=0.05, max_leaf_nodes=6, early_stopping=False)
        model = GridSearchCV(trees, {"max_iter": [15, 40, 100, 250]}, scoring="neg_log_loss", cv=3)
    pipeline = make_pipeline(encoder(X), model).fit(X, y)
    return lambda rows: pipeline.predict_proba(rows)[:, 1]


def as_numbers(X, like):
    return (
        pd.get_dummies(X, dtype=float)
        .reindex(columns=pd.get_dummies(like).columns, fill_value=0)
        .fillna(like.median(numeric_only=True))
    )


def fitted(library, X, y, rules, **settings):
    """A function from rows to risks. Peers that take only numbers get indicators and medians.

    pslpipe gets as many questions as the peers get rules, and the further `settings`.
    """
    if library == "fasterrisk":
        from fasterrisk.fasterrisk import RiskScoreOptimizer

        deciles = [
            (name, cut)
            for name, values in as_numbers(X, X).items()
            for cut in np.unique(values.quantile(np.arange(1, 10) / 10))
            if cut < values.max()
        ]

        def binary(rows):
            numbers = as_numbers(rows, X)
            return np.column_stack([numbers[name] > cut for name, cut in deciles]).astype(float)

        optimizer = RiskScoreOptimizer(binary(X), 2.0 * y - 1, rules)
        optimizer.optimize()
        multiplier, intercept, points = (models[0] for models in optimizer.get_models())
        return lambda rows: 1 / (1 + np.exp(-(intercept + binary(rows) @ points) / multiplier))
    if library == "scikit-psl":
        from skpsl import ProbabilisticScoringList as Peer

        model = Peer({-3, -2, -1, 1, 2, 3}).fit(as_numbers(X, X).to_numpy(), y)
        return lambda rows: model.predict_proba(as_numbers(rows, X).to_numpy(), k=min(rules, len(model) - 1))[:, 1]
    if library == "imodels":
        from imodels import FastRiskScoreClassifier

        model = FastRiskScoreClassifier(k=rules, time_limit=600).fit(X, y)
    else:
        from pslpipe import ProbabilisticScoringList

        model = ProbabilisticScoringList(max_stages=rules, **settings).fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def scorecard(library, X, y, special=None):
    """A function from rows to risks, and the number of bands."""
    if library == "pslpipe":
        from pslpipe import CreditScorecard

        model = CreditScorecard(special_values=special).fit(X, y)
        return lambda rows: model.predict_proba(rows)[:, 1], sum(len(question.bands) for question in model.questions_)
    from optbinning import BinningProcess, Scorecard

    texts = list(X.select_dtypes(exclude="number"))
    codes = {
        name: {"special_codes": {str(code): [code] for code in values}} for name, values in (special or {}).items()
    }
    process = BinningProcess(
        list(X), categorical_variables=texts, selection_criteria={"iv": {"min": 0.02}}, binning_fit_params=codes
    )
    scale = {"scaling_method": "pdo_odds", "scaling_method_params": {"pdo": 20, "odds": 50, "scorecard_points": 600}}
    model = Scorecard(process, LogisticRegression(max_iter=500), **scale)
    model.fit(X.astype(dict.fromkeys(texts, object)), y, metric_special="empirical", metric_missing="empirical")
    n_bands = int((model.table("detailed")["Count"] > 0).sum())
    return lambda rows: model.predict_proba(rows.astype(dict.fromkeys(texts, object)))[:, 1], n_bands
