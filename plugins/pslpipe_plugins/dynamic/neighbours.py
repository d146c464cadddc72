"""Conditional mutual information, estimated on the training rows that resemble a case in what is known of it."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin

from pslpipe import FloatArray, IntArray
from pslpipe_plugins.dynamic.task import Task

MOST_ROWS = 4000
BATCH = 512
BINS, CLUSTERS = 6, 10
# The log of a training row's weight falls by MISMATCH for each known feature in another bin, and by up to DISTANCE more.
MISMATCH, DISTANCE = 1.0, 3.0
# Where few rows resemble a case, so many rows' worth of the whole class steady the estimate.
PRIOR_ROWS = 4.0
# The classes' probabilities are drawn toward their shares, since a few neighbours make them too sure.
TEMPERING = 0.5


class Quantiser:
    """Sorts one feature's values into a few bins: quantiles for one column, and clusters for a group."""

    def __init__(self, values: FloatArray, seed: int) -> None:
        known = values[~np.isnan(values).all(axis=1)]
        self._centres = None
        if values.shape[1] > 1 and len(known):
            self._mean, self._scale = np.ma.masked_invalid(known).mean(axis=0).filled(0), np.ones(1)
            self._scale = np.maximum(self._standardised(known).std(axis=0), 1e-12)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                clusters = KMeans(min(CLUSTERS, len(known)), n_init=1, random_state=seed).fit(self._standardised(known))
            self._centres = np.unique(clusters.cluster_centers_.round(9), axis=0)
            places = self._centres
        else:
            distinct = np.unique(known)
            # Quantiles of the distinct values too, since most rows of a sparse column share one value.
            edges = (
                distinct[:-1]
                if len(distinct) <= BINS
                else np.quantile(known, np.arange(1, BINS) / BINS, method="lower")
            )
            if len(np.unique(edges)) < BINS - 1 and len(distinct) > BINS:
                rest = known[~np.isin(known, edges)]
                n_more = BINS - len(np.unique(edges))
                edges = np.append(edges, np.quantile(rest, np.arange(1, n_more) / n_more, method="lower"))
            self._edges = np.unique(edges)
            places = np.arange(len(self._edges) + 1.0)[:, None]
        distance = np.linalg.norm(places[:, None] - places, axis=2)
        self.closeness = -MISMATCH * (distance > 0) - DISTANCE * distance / max(distance.max(), 1e-12)

    def __call__(self, values: FloatArray) -> IntArray:
        """-1 where the feature is not known."""
        if self._centres is None:
            bins = np.searchsorted(self._edges, values[:, 0])
        else:
            bins = pairwise_distances_argmin(self._standardised(values), self._centres)
        return np.where(np.isnan(values).all(axis=1), -1, bins)

    def _standardised(self, values: FloatArray) -> FloatArray:
        return np.asarray(np.nan_to_num((values - self._mean) / self._scale))


class Neighbours:
    """Within each class, training rows are weighted by how well they match a case's known features.

    The weighted rows give each unknown feature's distribution in each class, and from those and the classes'
    probabilities its information follows exactly. It is a decision tree grown for one case, with soft splits.
    """

    def __init__(self, task: Task) -> None:
        rng, n_classes = np.random.default_rng(task.seed), task.n_classes
        self._columns = [np.flatnonzero(task.features.feature_of == f) for f in range(len(task.features.costs))]
        self._class_shares = np.bincount(task.y) / len(task.y)
        share = max(MOST_ROWS // n_classes, 200)
        self.rows = [rng.permutation(np.flatnonzero(task.y == k))[:share] for k in range(n_classes)]
        sample = task.X[np.concatenate(self.rows)]
        self._quantisers = [Quantiser(sample[:, columns], task.seed) for columns in self._columns]
        self._starts = np.cumsum([0, *(len(quantiser.closeness) for quantiser in self._quantisers)])
        self._indicators, self._closeness = [], []
        for rows in self.rows:
            bins = self._bins(task.X[rows])
            self._indicators.append(self._one_hot(bins))
            # A training row that lacks a feature is as close as a row of some other bin.
            parts = [
                np.where(asked_bins >= 0, q.closeness[:, asked_bins], q.closeness.mean())
                for q, asked_bins in zip(self._quantisers, bins.T, strict=True)
            ]
            self._closeness.append(np.vstack(parts).astype(np.float32))

    def information(self, seen: FloatArray) -> FloatArray:
        """What each feature would say about the class, in nats, at `[row, feature]`."""
        states, state_of = np.unique(self._bins(seen), axis=0, return_inverse=True)
        state_of = state_of.ravel()  # numpy 2.0.0 gives a column
        found = [self._information(self._one_hot(states[i : i + BATCH])) for i in range(0, len(states), BATCH)]
        return np.asarray(np.vstack(found)[state_of.ravel()])

    def _bins(self, values: FloatArray) -> IntArray:
        return np.column_stack(
            [q(values[:, members]) for q, members in zip(self._quantisers, self._columns, strict=True)]
        ).astype(np.int8)

    def _one_hot(self, bins: IntArray) -> FloatArray:
        indicators = np.zeros((len(bins), self._starts[-1]), np.float32)
        rows, features = np.nonzero(bins >= 0)
        indicators[rows, self._starts[features] + bins[rows, features]] = 1
        return indicators

    def _information(self, known: FloatArray) -> FloatArray:
        evidence, by_class = [], []
        for closeness, indicators in zip(self._closeness, self._indicators, strict=True):
            weights = known @ closeness
            top = weights.max(axis=1, keepdims=True)
            np.exp(np.maximum(weights - top, -30, out=weights), out=weights)
            total = weights.sum(axis=1, keepdims=True)
            effective = total**2 / np.einsum("ij,ij->i", weights, weights)[:, None]
            shares = (weights @ indicators / total * effective + PRIOR_ROWS * indicators.mean(axis=0)) / (
                effective + PRIOR_ROWS
            )
            by_class.append(shares.astype(float) + 1e-9)
            evidence.append(top + np.log(total / len(indicators)))
        posterior = (
            np.exp((np.array(evidence, dtype=float) - np.max(evidence, axis=0)) * TEMPERING)
            * self._class_shares[:, None, None]
        )
        posterior /= posterior.sum(axis=0)
        # Each class's shares are taken among its rows that have the feature, and the gain is scaled by how many do.
        shares = np.array(by_class)
        available = np.add.reduceat(shares, self._starts[:-1], axis=2)
        shares /= np.repeat(available, np.diff(self._starts), axis=2)
        joint = posterior * shares
        terms = (joint * np.log(shares / joint.sum(axis=0))).sum(axis=0)
        return np.asarray(np.add.reduceat(terms, self._starts[:-1], axis=1) * (posterior * available).sum(axis=0))
