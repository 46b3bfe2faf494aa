// This module provides the page data and the DOM helpers that the player and the explorer share.

export const getElement = (id) => document.getElementById(id);
export const pageData = JSON.parse(getElement("page-data").textContent);
export const reducedMotionQuery = matchMedia("(prefers-reduced-motion: reduce)");

export function createElement(tagName, properties) {
  return Object.assign(document.createElement(tagName), properties);
}

// Skip an unchanged `text`, because a screen reader announces every assignment to a live region.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Fill `element` with one span per string in `segments`, separated by `separator`.
export function setTextSegments(element, segments, separator) {
  const spans = segments.map((textContent) =>
    createElement("span", { textContent, className: "text-segment" }),
  );
  element.replaceChildren(...spans.flatMap((span, i) => (i ? [separator, span] : [span])));
}

// Disable `liveRegion` during playback, because its announcements would interrupt each other.
export function showPlaybackState(isPlaying, liveRegion) {
  setText(getElement("play"), isPlaying ? pageData.templates.pause : pageData.templates.play);
  liveRegion.setAttribute("aria-live", isPlaying ? "off" : "polite");
}

export function hasShortcutModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey;
}
