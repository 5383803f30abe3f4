"""The kinds of array that the statistics take and return."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

# One integer code per item. None means that no two items are related.
Groups = Integers | None
