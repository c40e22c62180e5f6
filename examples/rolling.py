"""A curved link between two sensors breaks and mends.

Correlation sees nothing, and information sees both.

python examples/rolling.py [PICTURE]
"""

import sys

import infostream as ist
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

rng = np.random.default_rng(0)
x, other, noise = rng.standard_normal((3, 15_000))
y = np.where(np.arange(15_000) // 5000 == 1, other, x) ** 2 + 0.5 * noise

information = ist.MutualInformation(window=1000).trace(x, y)
correlation = pd.Series(x).rolling(1000).corr(pd.Series(y))

figure = Figure(figsize=(8, 2.8), layout="constrained")
axes = figure.subplots()
axes.axvspan(5000, 10_000, color="0.93", label="link broken")
axes.plot(range(1000, 15_000), information[1000:], label="mutual information (nats)")
axes.plot(correlation, label="correlation")
axes.set(title="y = x² + noise, over the last 1,000 rows", xlabel="row")
axes.legend(loc="upper center")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "rolling.png", dpi=100)
