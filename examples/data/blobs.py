"""Prints blobs.csv: eight round clusters of 250 points, in random order."""

import random

random.seed(4)
centers = [(random.uniform(0, 100), random.uniform(0, 100)) for _ in range(8)]
points = [(random.gauss(x, 3), random.gauss(y, 3)) for x, y in centers for _ in range(250)]
random.shuffle(points)
print("x,y")
for x, y in points:
    print(f"{x:.3f},{y:.3f}")
