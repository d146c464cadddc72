import attrs
import numpy as np
from scipy.special import expit, logit

from pslpipe import CountTables, FloatArray, IntArray, number_option
from pslpipe.counts import fit_intercept, fit_logistic
from pslpipe_plugins.calibrators.isotonic import pool_adjacent_violators

LEAST_SLOPE_KEPT = 0.25


@attrs.frozen
class Smooth:
    """Judges candidates by the sigmoid, and publishes an isotonic table that is drawn toward it.

    The sigmoid counts as `pseudo_rows` rows at each total. Its slope is first shrunk for the `chance` nats that the
    search gains from each rule even in noise.
    """

    pseudo_rows: float = number_option(200.0, 1e-3)
    chance: float = number_option(3.0, 0.0)
    ridge: float = number_option(0.05, 1e-9)

    def fit(self, tables: CountTables) -> FloatArray:
        return fit_logistic(tables, ridge=self.ridge).risk

    def finalize(self, tables: CountTables, n_rules: IntArray) -> FloatArray:
        rows, fitted = tables.rows, self.fit(tables)
        n_events, weight = tables.events.sum(axis=1, keepdims=True), rows.sum(axis=1, keepdims=True)
        gain = tables.nats(np.broadcast_to(n_events / weight, rows.shape)) - tables.nats(fitted)
        kept = np.maximum(1 - self.chance * n_rules / np.maximum(gain, 1e-9), LEAST_SLOPE_KEPT)
        log_odds = logit(fitted) * kept[:, None] + logit(n_events / weight) * (1 - kept[:, None])
        prior = expit(log_odds + fit_intercept(log_odds, rows, n_events[:, 0]))
        # An empty total follows the sigmoid as far as its neighbours allow, and does not pull on them.
        pull = np.where(rows > 0, self.pseudo_rows, 1e-12)
        pooled = pool_adjacent_violators(tables.totals.astype(float), tables.events + pull * prior, rows + pull)
        return pooled.clip(1e-9, 1 - 1e-9)
