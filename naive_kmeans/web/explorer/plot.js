// This module draws the Voronoi regions, assignment lines, points, rings and mean trajectories.
// handles.js adds the means.

import { pageData } from "../controls.js";
import { Chart } from "./chart.js";

// The lines from points to their means are subsampled to at most `MAX_ASSIGNMENT_LINES`.
const MAX_ASSIGNMENT_LINES = 1000;
const RING_GAP_PX = 3.5;

// Clip the convex `polygon` to the half-plane that is at least as close to `mean` as to
// `otherMean`, using the Sutherland-Hodgman algorithm.
function clipToHalfPlane(polygon, mean, otherMean) {
  const computeBisectorOffset = ([x, y]) =>
    (x - (mean[0] + otherMean[0]) / 2) * (otherMean[0] - mean[0]) +
    (y - (mean[1] + otherMean[1]) / 2) * (otherMean[1] - mean[1]);
  return polygon.flatMap((vertex, vertexIndex) => {
    const previousVertex = polygon.at(vertexIndex - 1);
    const offset = computeBisectorOffset(vertex);
    const previousOffset = computeBisectorOffset(previousVertex);
    const insideVertices = offset <= 0 ? [vertex] : [];
    const isOnSameSide = offset > 0 === previousOffset > 0;
    if (isOnSameSide) return insideVertices;
    const intersection = vertex.map(
      (value, i) => value + ((previousVertex[i] - value) * offset) / (offset - previousOffset),
    );
    return [intersection, ...insideVertices];
  });
}

export class ScatterPlot extends Chart {
  layOutDataset(dataset, axes) {
    this.dataset = dataset;
    const { figure, plotArea } = this;
    const [yLabel, yTicks] = figure.querySelectorAll(".y-label, .y-ticks");
    figure.style.maxHeight = "";
    yTicks.style.minWidth = "";
    figure.style.maxHeight = `${figure.getBoundingClientRect().height}px`;
    yLabel.style.height = `${plotArea.clientHeight}px`;
    this.setAxes(axes);
    // Repeat until the width is stable, because an extended y axis may have wider tick labels.
    let previousWidth;
    while (previousWidth !== plotArea.clientWidth) {
      previousWidth = plotArea.clientWidth;
      yTicks.style.minWidth = `${yTicks.clientWidth}px`;
      this.setAxes(this.toEqualAspect(axes));
    }
    this.pointPositions = dataset.points.map((point, pointIndex) =>
      this.projectToCanvas(point, dataset.jitter?.[pointIndex]),
    );
    this.markerScale = Math.min(1, Math.max(0.75, this.size[0] / 450));
  }

  // Extend one of `axes` to an equal aspect ratio, unless the data would fill too little of the
  // area. This is the rule of `Chart.to_equal_aspect` in scene/types.py.
  toEqualAspect(axes) {
    const [width, height] = this.size;
    const spans = axes.map(({ low, high }) => high - low);
    const pixelsPerUnit = Math.min(width / spans[0], height / spans[1]);
    const { minFillFraction } = this.dataset;
    const fillFraction = (pixelsPerUnit ** 2 * spans[0] * spans[1]) / (width * height);
    if (minFillFraction === null || fillFraction < minFillFraction) return axes;
    return axes.map((axis, axisIndex) => {
      const padding = (this.size[axisIndex] / pixelsPerUnit - spans[axisIndex]) / 2;
      return { ...axis, low: axis.low - padding, high: axis.high + padding };
    });
  }

  // Convert the origin-relative `point` to plot coordinates. One-dimensional data uses `defaultY`.
  projectPoint(point, defaultY = 0) {
    const [x, y = defaultY] = point.map((value, i) => value + this.dataset.origin[i]);
    return [x, y];
  }

  // Return the pixel position of `point`, clamped to the bounds of the canvas.
  projectToCanvas(point, defaultY) {
    return this.clampToCanvas(this.toPixels(this.projectPoint(point, defaultY)));
  }

  isOutsideCanvas(point) {
    const pixelPosition = this.toPixels(this.projectPoint(point));
    return this.clampToCanvas(pixelPosition).some((value, i) => value !== pixelPosition[i]);
  }

  // Draw one step. `meanHistory` contains the initial means and the means after each update step.
  drawStep(meanHistory, labels, switchedIndices = []) {
    const { colors } = pageData;
    const means = meanHistory.at(-1);
    const meanTrajectories = means.map((_, clusterIndex) =>
      meanHistory.map((stepMeans) => this.projectToCanvas(stepMeans[clusterIndex])),
    );
    this.drawPath({ fill: colors.backgroundTint }, () => this.context.rect(0, 0, ...this.size));
    this.drawRegions(means.map((mean) => this.projectPoint(mean)));
    const pointIndicesByCluster = means.map(() => []);
    for (const [pointIndex, label] of (labels ?? []).entries()) {
      pointIndicesByCluster[label].push(pointIndex);
    }
    for (const [clusterIndex, pointIndices] of pointIndicesByCluster.entries()) {
      this.drawAssignmentLines(clusterIndex, pointIndices, meanTrajectories[clusterIndex].at(-1));
    }
    for (const [clusterIndex, pointIndices] of pointIndicesByCluster.entries()) {
      this.drawPoints(clusterIndex, pointIndices, colors.clusters[clusterIndex]);
    }
    if (!labels) this.drawPoints(0, this.pointPositions.keys(), colors.unassigned);
    this.drawRings(switchedIndices);
    this.drawPath({ stroke: colors.foreground, lineWidth: 1.2, alpha: 0.65 }, () => {
      for (const trajectory of meanTrajectories) this.addPolyline(trajectory);
    });
  }

  drawRegions(means) {
    const { colors } = pageData;
    const [xAxis, yAxis] = this.axes;
    const boundingPolygon = [
      [xAxis.low, yAxis.low],
      [xAxis.high, yAxis.low],
      [xAxis.high, yAxis.high],
      [xAxis.low, yAxis.high],
    ];
    for (const [clusterIndex, mean] of means.entries()) {
      const voronoiRegion = means.reduce(
        (polygon, otherMean) => clipToHalfPlane(polygon, mean, otherMean),
        boundingPolygon,
      );
      const style = { fill: colors.regions[clusterIndex], stroke: colors.background, lineWidth: 2 };
      this.drawPath(style, () => {
        this.addPolyline(voronoiRegion.map((vertex) => this.toPixels(vertex)));
        this.context.closePath();
      });
    }
  }

  drawAssignmentLines(clusterIndex, pointIndices, meanPosition) {
    const sampleStride = Math.ceil(this.pointPositions.length / MAX_ASSIGNMENT_LINES);
    this.drawPath({ stroke: pageData.colors.clusters[clusterIndex], alpha: 0.35 }, () => {
      for (const pointIndex of pointIndices) {
        if (pointIndex % sampleStride !== 0) continue;
        this.addPolyline([meanPosition, this.pointPositions[pointIndex]]);
      }
    });
  }

  getMarkerSize(pointIndex) {
    const { markerSizeByPoint, markerSize } = this.dataset;
    return this.markerScale * (markerSizeByPoint?.[pointIndex] ?? markerSize);
  }

  drawPoints(clusterIndex, pointIndices, color) {
    const markerVertices = pageData.markerShapes[clusterIndex % pageData.markerShapes.length];
    this.drawPath({ fill: color }, () => {
      for (const pointIndex of pointIndices) {
        const [x, y] = this.pointPositions[pointIndex];
        const size = this.getMarkerSize(pointIndex);
        this.addPolyline(markerVertices.map(([dx, dy]) => [x + size * dx, y - size * dy]));
      }
    });
  }

  drawRings(pointIndices) {
    const lineWidth = pointIndices.length > 30 ? 0.6 : 1.2;
    this.drawPath({ stroke: pageData.colors.foreground, lineWidth }, () => {
      for (const pointIndex of pointIndices) {
        const [x, y] = this.pointPositions[pointIndex];
        const radius = this.getMarkerSize(pointIndex) / 2 + RING_GAP_PX;
        this.context.moveTo(x + radius, y);
        this.context.arc(x, y, radius, 0, 2 * Math.PI);
      }
    });
  }
}
