import attrs

from pslpipe import ColumnCuts


@attrs.frozen
class Bisect:
    """Halves the range of cuts around the best of its middle and quarter points: about 2 log2(cuts) judgements.

    It finds the best cut if the loss has one valley.
    """

    def __call__(self, column: ColumnCuts) -> list[int]:
        last = column.n_cuts - 1
        best, reach = last // 2, last - last // 2
        while reach:
            step = (reach + 1) // 2
            probes = [best, max(best - step, 0), min(best + step, last)]
            best, reach = probes[int(column.objective(probes).argmin())], step if reach > 1 else 0
        return [best]
