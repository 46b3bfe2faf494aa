// This module implements Lloyd's algorithm like algorithm.py. A point is an array of coordinates.

export function computeSquaredDistance(point, mean) {
  let sum = 0;
  for (let i = 0; i < point.length; i++) sum += (point[i] - mean[i]) * (point[i] - mean[i]);
  return sum;
}

// Return the index of each point's nearest mean. Ties resolve to the lowest index.
export function assignLabels(points, means) {
  return points.map((point) => {
    const distances = means.map((mean) => computeSquaredDistance(point, mean));
    return distances.indexOf(Math.min(...distances));
  });
}

// Return the centroid of each cluster. The centroid of an empty cluster is NaN.
export function updateMeans(points, labels, means) {
  return means.map((mean, clusterIndex) => {
    const members = points.filter((_, pointIndex) => labels[pointIndex] === clusterIndex);
    return mean.map((_, i) => members.reduce((sum, point) => sum + point[i], 0) / members.length);
  });
}

// Return the within-cluster sum of squares, which both steps minimize.
export function computeCost(points, labels, means) {
  return points.reduce((sum, point, i) => sum + computeSquaredDistance(point, means[labels[i]]), 0);
}

// Yield alternating assign and update steps, starting from `initialMeans`.
export function* iterateSteps(points, initialMeans) {
  let means = initialMeans;
  while (true) {
    const labels = assignLabels(points, means);
    yield { phase: "assign", labels, means };
    means = updateMeans(points, labels, means);
    const emptyClusterCount = relocateEmptyClusters(points, labels, means);
    yield { phase: "update", labels, means, emptyClusterCount };
  }
}

// Move each empty cluster's mean to the point that is farthest from its assigned mean, as
// clustering/loop.py does. Modify `means` in place, and return the number of empty clusters.
function relocateEmptyClusters(points, labels, means) {
  const emptyClusterIndices = [...means.keys()].filter((i) => Number.isNaN(means[i][0]));
  let distances = points.map((point, i) => computeSquaredDistance(point, means[labels[i]]));
  for (const clusterIndex of emptyClusterIndices) {
    means[clusterIndex] = points[distances.indexOf(Math.max(...distances))];
    distances = distances.map((distance, i) =>
      Math.min(distance, computeSquaredDistance(points[i], means[clusterIndex])),
    );
  }
  return emptyClusterIndices.length;
}
