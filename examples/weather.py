"""Streams a year of Seattle's and San Francisco's hourly temperatures, and plots the estimate.

    python examples/weather.py [PICTURE]

The readings are NOAA's, as packaged in vega_datasets.
"""

import sys

import infostream as ist
from matplotlib.figure import Figure
from vega_datasets import local_data

BATCH = 240

readings = local_data.seattle_temps().merge(
    local_data.sf_temps(), on="date", suffixes=("_seattle", "_sf")
)
# In calendar order the estimate would follow the seasons. Shuffled, each batch is a sample of the
# whole year.
readings = readings.sample(frac=1, random_state=0)

stream = ist.MutualInformation()
history = []
for start in range(0, len(readings), BATCH):
    batch = readings[start : start + BATCH]
    stream.update(batch["temp_seattle"], batch["temp_sf"])
    history.append(stream.estimate())
    print(history[-1])

at_once = ist.mutual_information(readings["temp_seattle"], readings["temp_sf"])
print("At once:", at_once)

figure = Figure(figsize=(7, 3.5), layout="constrained")
axes = figure.subplots()
axes.plot(
    [estimate.n for estimate in history], [estimate.value for estimate in history], label="stream"
)
axes.axhline(at_once.value, color="gray", linestyle="--", label="all rows at once")
axes.set(
    title="Hourly temperature in Seattle and San Francisco",
    xlabel="rows",
    ylabel="mutual information (nats)",
)
axes.legend()
picture = sys.argv[1] if len(sys.argv) > 1 else "demo.png"
figure.savefig(picture, dpi=120)
print("Saved", picture)
