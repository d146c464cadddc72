import attrs

from pslpipe import CountTables, FloatArray


@attrs.frozen
class LogLoss:
    """Negative log-likelihood for each row, in nats."""

    follows_likelihood = is_likelihood = True

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return tables.nats(risk) / tables.weight
