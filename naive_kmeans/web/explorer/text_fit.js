// This module fits dynamic text into fixed-size elements, which prevents layout shifts.

import { setText } from "../controls.js";

const MIN_FONT_SIZE_PX = 10;

export function shrinkFontToFit(element) {
  element.style.fontSize = "";
  let fontSize = Number.parseFloat(getComputedStyle(element).fontSize);
  // Allow a tolerance of 1 px, because both heights are rounded to integers.
  const isOverflowing = () => element.scrollHeight > element.clientHeight + 1;
  while (fontSize > MIN_FONT_SIZE_PX && isOverflowing()) {
    fontSize -= 1;
    element.style.fontSize = `${fontSize}px`;
  }
}

export function fitText(element, text) {
  setText(element, text);
  shrinkFontToFit(element);
}

// Set --reserved-height to the height of the current text of `element` at MIN_FONT_SIZE_PX.
export function reserveTextHeight(element) {
  element.style.removeProperty("--reserved-height");
  element.style.fontSize = `${MIN_FONT_SIZE_PX}px`;
  element.style.setProperty("--reserved-height", `${element.offsetHeight}px`);
}

// Store `labels` in the attribute from which explorer.css derives the width of `button`.
export function reserveButtonWidth(button, labels) {
  button.dataset.labels = labels.join("\n");
}
