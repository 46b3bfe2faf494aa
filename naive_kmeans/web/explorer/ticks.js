// This module chooses the ticks of an axis, and formats them like drawing/axes.py.

import { formatFixed, localizeNumber } from "../formatting.js";

const TICK_SPACING_PX = [64, 36]; // The values apply to the x axis and the y axis.
const DIGIT_WIDTH_PX = 8;
const LABEL_HEIGHT_PX = 14;
const MIN_INTERVAL_COUNT = 2.5;
const MIN_TICK_COUNT = 2;
// These factors increase the number of intervals until `MIN_TICK_COUNT` labels fit.
const INTERVAL_COUNT_FACTORS = [1, 1.5, 2, 3, 5];

const MIN_FIXED_POINT_EXPONENT = -5;
const MAX_FIXED_POINT_EXPONENT = 8;
const MAX_FIXED_POINT_VALUE = 1e11;
const MIN_THOUSANDS_SEPARATOR_VALUE = 10000;

// Format `value` with the minimum precision that distinguishes ticks `interval` apart.
export function formatTickValue(value, interval, maxMagnitude) {
  const exponent = Math.floor(Math.log10(1.1 * interval)); // The factor absorbs rounding error.
  const isFixedPoint =
    (MIN_FIXED_POINT_EXPONENT <= exponent && exponent <= MAX_FIXED_POINT_EXPONENT) ||
    (1 < interval && interval < maxMagnitude && maxMagnitude < MAX_FIXED_POINT_VALUE);
  if (isFixedPoint) {
    const shouldGroupDigits = maxMagnitude >= MIN_THOUSANDS_SEPARATOR_VALUE;
    return formatFixed(value, Math.max(0, -exponent), shouldGroupDigits);
  }
  if (value === 0) return "0";
  const decimalCount = Math.max(0, Math.floor(Math.log10(maxMagnitude)) - exponent);
  return localizeNumber(
    value
      .toExponential(decimalCount)
      .replace(/(e[+-])(\d)$/, (_, sign, digit) => `${sign}0${digit}`),
  );
}

// Return at most `intervalCount` + 1 ticks, at an interval of 1, 2 or 5 times a power of ten.
// Each has a `text`, and a `fraction` of the axis length.
function computeTicks(axis, intervalCount) {
  const { origin = 0, unit = 1, hasIntegerTicks, formatTick } = axis;
  const low = origin + unit * axis.low;
  const high = origin + unit * axis.high;
  const minInterval = Math.max((high - low) / intervalCount, hasIntegerTicks ? 1 : 0);
  const powerOfTen = 10 ** Math.floor(Math.log10(minInterval));
  const interval = powerOfTen * [1, 2, 5, 10].find((factor) => factor * powerOfTen >= minInterval);
  const firstTickIndex = Math.ceil(low / interval);
  const tickCount = Math.floor(high / interval) - firstTickIndex + 1;
  return Array.from({ length: tickCount }, (_, i) => {
    const value = (firstTickIndex + i) * interval;
    const text = (formatTick || formatTickValue)(value, interval, Math.max(-low, high));
    return { fraction: (value - low) / (high - low), text };
  });
}

export function estimateMaxLabelWidth(ticks) {
  return DIGIT_WIDTH_PX * Math.max(0, ...ticks.map(({ text }) => text.length));
}

// Remove the ticks whose labels would overlap another, or extend past the end of the x axis.
function selectVisibleTicks(ticks, axisLength, isXAxis) {
  const labelLength = isXAxis ? estimateMaxLabelWidth(ticks) : LABEL_HEIGHT_PX;
  const minEndDistance = isXAxis ? labelLength / 2 - DIGIT_WIDTH_PX : 0;
  const tickDistance = ticks.length > 1 ? (ticks[1].fraction - ticks[0].fraction) * axisLength : 1;
  const stride = Math.ceil(labelLength / tickDistance);
  return ticks.filter(
    ({ fraction }, i) => i % stride === 0 && (1 - fraction) * axisLength >= minEndDistance,
  );
}

// Return the ticks of `axis`, which is `axisLength` pixels long. There are at least two if they fit.
export function chooseTicks(axis, axisIndex, axisLength) {
  if (axis.shouldHideTicks) return [];
  const isXAxis = axisIndex === 0;
  const countIntervals = (spacing) => Math.max(axisLength / spacing, MIN_INTERVAL_COUNT);
  let intervalCount = countIntervals(TICK_SPACING_PX[axisIndex]);
  const labelWidth = estimateMaxLabelWidth(computeTicks(axis, intervalCount));
  if (isXAxis && labelWidth > 0.7 * TICK_SPACING_PX[0]) {
    intervalCount = countIntervals(1.5 * labelWidth);
  }
  const candidates = INTERVAL_COUNT_FACTORS.map((factor) => factor * intervalCount);
  const createTicks = (count) => selectVisibleTicks(computeTicks(axis, count), axisLength, isXAxis);
  const sufficientCount = candidates.find((count) => createTicks(count).length >= MIN_TICK_COUNT);
  return createTicks(sufficientCount ?? intervalCount);
}
