// This module formats message templates and numbers like MessageFormatter in words/__init__.py.

import { pageData } from "./controls.js";

// A small relative bias makes a value at a rounding tie round away from zero, as in Python.
const ROUNDING_BIAS_RATIO = 1e-12;
const MAX_ROUNDING_BIAS = 1e-5;
const SIGNIFICANT_DIGITS = 4;
const MAX_TRAILING_ZEROS = 7;
const MIN_FIXED_NOTATION_EXPONENT = -4;
const MAGNITUDE_BY_TEMPLATE_KEY = { million: 1e6, billion: 1e9, trillion: 1e12 };

// Substitute `values` into the template `key`. `values.count` selects the plural form.
export function formatMessage(key, values = {}) {
  let template = pageData.templates[key];
  if ("count" in values) template = values.count === 1 ? template.one : template.other;
  const formatPlaceholder = (_, name, period) => {
    const text = name === "count" ? formatFixed(values.count, 0) : String(values[name]);
    return text.endsWith(".") ? text : text + period; // An abbreviation has its own period.
  };
  return template.replace(/\{([^{}]*)\}(\.?)/g, formatPlaceholder);
}

export function joinSentences(...sentences) {
  return sentences.filter(Boolean).join(" ");
}

// Replace the separators in `text` with those of the theme, and each hyphen with a minus sign.
export function localizeNumber(text) {
  const replacements = {
    ".": pageData.templates.decimal_mark,
    ",": pageData.templates.thousands_mark,
    "-": "−",
  };
  return text.replace(/[.,-]/g, (character) => replacements[character]);
}

export function formatFixed(value, decimalCount, shouldGroupDigits = true) {
  const text = value.toLocaleString("en", {
    minimumFractionDigits: decimalCount,
    maximumFractionDigits: decimalCount,
    useGrouping: shouldGroupDigits,
    signDisplay: "negative",
  });
  return localizeNumber(text);
}

// Round `value` to SIGNIFICANT_DIGITS or to an integer. Only extreme magnitudes get an exponent.
export function formatNumber(value) {
  const maxBiasRatio = MAX_ROUNDING_BIAS / Math.max(10 ** SIGNIFICANT_DIGITS, Math.abs(value));
  const biasedValue = value * (1 + Math.min(ROUNDING_BIAS_RATIO, maxBiasRatio));
  const magnitude = Math.abs(biasedValue);
  const shouldRoundToInteger =
    magnitude >= 10 ** (SIGNIFICANT_DIGITS - 1) &&
    magnitude < 10 ** (SIGNIFICANT_DIGITS + MAX_TRAILING_ZEROS);
  if (shouldRoundToInteger) return formatFixed(biasedValue, 0);
  const [mantissa, exponent] = biasedValue.toExponential(SIGNIFICANT_DIGITS - 1).split("e");
  if (Number(exponent) >= MIN_FIXED_NOTATION_EXPONENT && Number(exponent) < SIGNIFICANT_DIGITS) {
    return localizeNumber(String(Number(biasedValue.toPrecision(SIGNIFICANT_DIGITS))));
  }
  return localizeNumber(`${Number(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`);
}

// Format `cost`, with the template for "million", "billion" or "trillion" where one applies.
export function formatCost(cost) {
  const roundedCost = Number(cost.toPrecision(SIGNIFICANT_DIGITS));
  for (const [key, magnitude] of Object.entries(MAGNITUDE_BY_TEMPLATE_KEY)) {
    if (magnitude <= roundedCost && roundedCost < 1000 * magnitude) {
      return formatMessage(key, { number: formatNumber(cost / magnitude) });
    }
  }
  return formatNumber(cost);
}
