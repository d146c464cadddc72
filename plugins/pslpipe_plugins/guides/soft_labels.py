"""What a guide hands to the search."""

import attrs

from pslpipe import FloatArray, IntArray


@attrs.frozen(eq=False)
class SoftLabels:
    """`shares[row, class]` divides each row's weight among the classes, and sums to 1.

    `columns` holds the rising positions of the columns worth asking for, and is empty if there is no signal.
    `directions` goes by position among all columns: 1 where the risk never falls as the value rises, -1 where it
    never rises, and 0 where the guide does not say.
    """

    shares: FloatArray
    columns: IntArray
    directions: IntArray
