// This module handles pointer and keyboard input on the means. All positions are in CSS pixels.

import { getElement, hasShortcutModifier, pageData } from "../controls.js";
import { formatMessage } from "../formatting.js";

const DIRECTION_BY_KEY = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const ARROW_KEY_STEP_PX = 8;
const SHIFT_ARROW_KEY_STEP_PX = 40;
const MIN_DRAG_DISTANCE_PX = 3;

const addOffset = (position, offset) => position.map((value, i) => value + offset[i]);

// Return the offset of an arrow key and prevent its default action. Return null for other keys.
function consumeArrowKey(event) {
  if (!DIRECTION_BY_KEY[event.key] || hasShortcutModifier(event)) return null;
  event.preventDefault();
  const distance = event.shiftKey ? SHIFT_ARROW_KEY_STEP_PX : ARROW_KEY_STEP_PX;
  return DIRECTION_BY_KEY[event.key].map((sign) => sign * distance);
}

function setElementPosition(element, [x, y]) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
}

export class MeanHandles {
  // `callbacks` must define addMean(position), moveMean(meanIndex, position, gesture) and
  // removeMean(meanIndex).
  constructor(plot, callbacks) {
    this.plot = plot;
    this.callbacks = callbacks;
    this.meanPositions = [];
    // The keyboard cursor is stored as fractions of the plot's size, which changes on resize.
    this.cursorFractions = [0.5, 0.5];
    this.activePointerCount = 0;
    plot.canvas.addEventListener("click", (event) =>
      callbacks.addMean([event.offsetX, event.offsetY]),
    );
    plot.canvas.addEventListener("keydown", (event) => this.handleCanvasKeyDown(event));
  }

  handleCanvasKeyDown(event) {
    const { size } = this.plot;
    const offset = consumeArrowKey(event) ?? [0, 0];
    const previousPosition = this.cursorFractions.map((fraction, i) => fraction * size[i]);
    const cursorPosition = this.plot.clampToCanvas(addOffset(previousPosition, offset));
    this.cursorFractions = cursorPosition.map((value, i) => value / size[i]);
    const [left, top] = this.cursorFractions.map((fraction) => `${100 * fraction}%`);
    Object.assign(getElement("cursor").style, { left, top });
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      this.callbacks.addMean(cursorPosition);
    }
  }

  updateButtons(meanPositions, positionTexts) {
    const container = getElement("means");
    const handleButtons = container.children;
    const meanCount = meanPositions.length;
    this.meanPositions = meanPositions;
    while (handleButtons.length > meanCount) handleButtons[meanCount].remove();
    while (handleButtons.length < meanCount)
      container.append(this.createButton(handleButtons.length));
    for (const [meanIndex, position] of meanPositions.entries()) {
      setElementPosition(handleButtons[meanIndex], position);
      handleButtons[meanIndex].ariaLabel = formatMessage("explorer_mean", {
        number: meanIndex,
        place: positionTexts[meanIndex],
      });
    }
  }

  createButton(meanIndex) {
    const handleButton = getElement("mean-template").content.firstElementChild.cloneNode(true);
    handleButton.style.color = pageData.colors.clusters[meanIndex];
    handleButton
      .querySelector("polygon")
      .setAttribute("points", pageData.meanMarkerVertices.join(" "));
    handleButton.addEventListener("pointerdown", (event) => this.startDrag(event));
    handleButton.addEventListener("keydown", (event) => {
      const offset = consumeArrowKey(event);
      if (offset) {
        const position = addOffset(this.meanPositions[meanIndex], offset);
        this.callbacks.moveMean(meanIndex, position, handleButton);
      }
      if (event.key === "Delete" || event.key === "Backspace") {
        this.plot.canvas.focus();
        this.callbacks.removeMean(meanIndex);
      }
    });
    return handleButton;
  }

  // Drag a mean at a constant offset from the pointer, with at most one update per animation frame.
  // A multi-touch gesture lasts from the first pointerdown event to the last pointerup event.
  startDrag(downEvent) {
    if (downEvent.button !== 0) return;
    if (this.activePointerCount === 0) this.gesture = downEvent;
    this.activePointerCount += 1;
    const { gesture } = this;
    // The buttons of nearby means overlap, so select the nearest mean instead of the event target.
    const { left, top } = this.plot.canvas.getBoundingClientRect();
    const distances = this.meanPositions.map(([x, y]) =>
      Math.hypot(left + x - downEvent.clientX, top + y - downEvent.clientY),
    );
    const meanIndex = distances.indexOf(Math.min(...distances));
    const startPosition = this.meanPositions[meanIndex];
    const abortController = new AbortController();
    let offset = [0, 0];
    let isDragging = false;
    let isUpdatePending = false;
    const handlePointerMove = (event) => {
      if (event.pointerId !== downEvent.pointerId) return;
      offset = [event.clientX - downEvent.clientX, event.clientY - downEvent.clientY];
      isDragging ||= Math.hypot(...offset) >= MIN_DRAG_DISTANCE_PX;
      if (!isDragging || isUpdatePending) return;
      isUpdatePending = true;
      requestAnimationFrame(() => {
        isUpdatePending = false;
        this.callbacks.moveMean(meanIndex, addOffset(startPosition, offset), gesture);
      });
    };
    const endDrag = (event) => {
      if (event.pointerId !== downEvent.pointerId) return;
      this.activePointerCount -= 1;
      abortController.abort();
    };
    downEvent.currentTarget.setPointerCapture(downEvent.pointerId);
    const { signal } = abortController;
    addEventListener("pointermove", handlePointerMove, { signal });
    addEventListener("pointerup", endDrag, { signal });
    addEventListener("pointercancel", endDrag, { signal });
  }
}
