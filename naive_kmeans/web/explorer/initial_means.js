// This module creates, rounds and validates initial means. `axes` is a result of `extendAxes`.

import { pageData } from "../controls.js";
import { formatMessage } from "../formatting.js";

const MAX_COORDINATE_MAGNITUDE = 1e140;

// Round `position` to few digits, so that the URL and the command reproduce the mean exactly.
export function roundMean(position, dataset, axes) {
  return position.slice(0, dataset.origin.length).map((value, axisIndex) => {
    const span = axes[axisIndex].high - axes[axisIndex].low;
    const resolution = 10 ** (Math.floor(Math.log10(span)) - pageData.meanPrecisionDigits);
    return Number((Math.round(value / resolution) * resolution).toPrecision(15));
  });
}

// Return the mean at `pixelPosition`, clamped so that rounding cannot move it outside the plot.
export function convertPixelsToMean(pixelPosition, plot, axes) {
  const position = plot.fromPixels(pixelPosition).map((value, axisIndex) => {
    const span = axes[axisIndex].high - axes[axisIndex].low;
    const margin = span / 10 ** pageData.meanPrecisionDigits / 2;
    const { low, high } = plot.axes[axisIndex];
    return Math.min(Math.max(value, low + margin), high - margin);
  });
  return roundMean(position, plot.dataset, axes);
}

// Return an error message if `means` are invalid for `dataset`, and an empty string otherwise.
export function getValidationError(means, dataset) {
  const isValidMean = (mean) =>
    mean.length === dataset.origin.length &&
    mean.every((coordinate) => Math.abs(coordinate) <= MAX_COORDINATE_MAGNITUDE);
  if (!means.every(isValidMean)) return formatMessage("explorer_bad_start");
  if (means.length > dataset.maxMeans) {
    return formatMessage("explorer_most", { count: dataset.maxMeans });
  }
  if (new Set(means.map(String)).size < means.length) return formatMessage("explorer_taken");
  return "";
}

// Return up to `k` distinct means: `existingMeans`, followed by a random sample of `candidates`.
export function padWithRandomMeans(existingMeans, k, candidates) {
  const candidateByKey = new Map(candidates.map((mean) => [String(mean), mean]));
  for (const mean of existingMeans) candidateByKey.delete(String(mean));
  const unusedCandidates = [...candidateByKey.values()];
  const means = existingMeans.slice(0, k);
  while (means.length < k && unusedCandidates.length) {
    const candidateIndex = Math.floor(Math.random() * unusedCandidates.length);
    means.push(...unusedCandidates.splice(candidateIndex, 1));
  }
  return means;
}

// Return the axes of `dataset`, extended to include `means`. A mean more than one axis range
// outside the limits is ignored, because including it would compress the points too much.
export function extendAxes(means, dataset) {
  return dataset.axes.map((axis, axisIndex) => {
    const span = axis.high - axis.low;
    const padding = span / 12;
    const outlyingCoordinates = means
      .map((mean) => mean[axisIndex])
      .filter((x) => x > axis.low - span && x < axis.high + span)
      .filter((x) => x < axis.low || x > axis.high);
    const paddedCoordinates = outlyingCoordinates.flatMap((x) => [x - padding, x + padding]);
    const limits = [axis.low, axis.high, ...paddedCoordinates];
    return { ...axis, low: Math.min(...limits), high: Math.max(...limits) };
  });
}
