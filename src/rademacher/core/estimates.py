"""What is known of a class's Rademacher complexity. The type says what the number proves.

All four describe E sup_f (1/n) sum_i sign_i f(z_i) on one sample, with no absolute value. They
share no base class and do not convert to float, so one cannot be passed off as another.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MonteCarlo:
    """True suprema averaged over `draws` independent sign vectors.

    `scale` is a proved sub-Gaussian scale of one draw, never an estimated standard error.
    `allowance` is what the complexity may exceed the draws' expectation by.
    """

    mean: float
    draws: int
    scale: float
    n: int
    seed: int
    allowance: float = 0.0

    def ceiling(self, delta: float) -> float:
        """Return a value that the complexity exceeds with probability at most delta.

        Flipping sign i moves a centred supremum by at most twice the half-range of row i, so
        McDiarmid's inequality applies. Pellegrina, Cousins, Vandin and Riondato (2020).
        """
        error = self.scale * math.sqrt(-2 * math.log(delta) / self.draws)
        return max(self.mean + self.allowance + error, 0.0)
