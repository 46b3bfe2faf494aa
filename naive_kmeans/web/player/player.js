// This module plays rendered frames. Each frame is a patch that is drawn over the previous frame.

import {
  createElement,
  getElement,
  hasShortcutModifier,
  pageData,
  reducedMotionQuery,
  setText,
  showPlaybackState,
} from "../controls.js";
import { formatMessage } from "../formatting.js";

const MIN_AUTOPLAY_VISIBLE_FRACTION = 0.5;
// A player that is much taller than the screen never reaches that fraction, so it also plays if
// `MIN_AUTOPLAY_VISIBLE_HEIGHT_PX` of it are visible, which a phone in landscape can show.
const MIN_AUTOPLAY_VISIBLE_HEIGHT_PX = 240;

const { frames } = pageData;
const pictureElement = document.querySelector("picture");
const layouts = [...pictureElement.children].map((imageSource, layoutIndex) => ({
  ...pageData.layouts[layoutIndex],
  mediaQuery: matchMedia(imageSource.media ?? "all"),
  // The static image is patch 0, so a frame's patch index is its frame index plus 1.
  patches: [
    { x: 0, y: 0, src: imageSource.srcset || imageSource.src },
    ...pageData.layouts[layoutIndex].patches,
  ],
}));
const frameIndexByStep = frames.flatMap((frame, i) => (frame.isInterpolated ? [] : [i]));
const stepCount = frameIndexByStep.length;
const canvas = getElement("frame-canvas");
const stepScrubber = getElement("scrubber");

// `state` holds every value that an event can change.
const state = {
  activeLayout: null,
  frameIndex: 0,
  drawnPatchIndex: -1,
  renderPromise: Promise.resolve(),
  isPlaying: !reducedMotionQuery.matches,
  isInViewport: false,
  hasUserStarted: false, // After the user presses Play, partial visibility permits playback.
  hasShortcuts: true, // Keys are left to the page while the player is scrolled out of view.
  activeTouch: null, // This holds the playback state from before a touch on the scrubber.
  playbackTimer: null,
};

const getStepIndex = () => frameIndexByStep.findIndex((endIndex) => endIndex >= state.frameIndex);

async function loadImage(url) {
  const image = createElement("img", { src: url });
  await new Promise((resolve) => image.addEventListener("load", resolve));
  return image;
}

// Draw the patches up to `frameIndex`, from the last keyframe or, if later, the last drawn patch.
async function renderFrame() {
  const targetPatchIndex = state.frameIndex + 1;
  const { patches, width, height } = state.activeLayout;
  const isResized = canvas.width !== width || canvas.height !== height;
  const keyframeIndex = targetPatchIndex - (targetPatchIndex % pageData.keyframeInterval);
  const isIncremental =
    !isResized &&
    keyframeIndex <= state.drawnPatchIndex &&
    state.drawnPatchIndex <= targetPatchIndex;
  const firstPatchIndex = isIncremental ? state.drawnPatchIndex + 1 : keyframeIndex;
  const pendingPatches = patches.slice(firstPatchIndex, targetPatchIndex + 1);
  const images = await Promise.all(pendingPatches.map((patch) => loadImage(patch.src)));
  if (isResized) Object.assign(canvas, { width, height });
  for (const [i, { x, y }] of pendingPatches.entries()) {
    canvas.getContext("2d").drawImage(images[i], x, y);
  }
  state.drawnPatchIndex = targetPatchIndex;
  canvas.dataset.frameIndex = targetPatchIndex - 1;
  canvas.hidden = false;
  pictureElement.hidden = true;
}

function showFrame(newFrameIndex) {
  state.frameIndex = newFrameIndex;
  state.renderPromise = state.renderPromise.then(renderFrame);
  const stepNumber = getStepIndex() + 1;
  const [screenReaderText, visibleText] = frames[state.frameIndex].caption;
  setText(getElement("caption"), screenReaderText);
  setText(getElement("visible-caption"), visibleText);
  setText(getElement("step-counter"), `${stepNumber} / ${stepCount}`);
  stepScrubber.value = stepNumber;
  const positionText = formatMessage("player_position", { step: stepNumber, steps: stepCount });
  stepScrubber.setAttribute("aria-valuetext", positionText);
}

function scheduleNextFrame() {
  clearTimeout(state.playbackTimer);
  const shouldAdvance = state.isPlaying && state.isInViewport;
  showPlaybackState(shouldAdvance, getElement("caption"));
  if (shouldAdvance) {
    state.playbackTimer = setTimeout(advanceFrame, 1000 * frames[state.frameIndex].durationSeconds);
  }
}

function advanceFrame() {
  showFrame((state.frameIndex + 1) % frames.length);
  scheduleNextFrame();
}

// Pause on the final frame of step `stepIndex`, never on an interpolated frame.
function pauseAtStep(stepIndex) {
  state.isPlaying = false;
  showFrame(frameIndexByStep[Math.max(0, Math.min(stepIndex, stepCount - 1))]);
  scheduleNextFrame();
}

function togglePlayback() {
  if (state.isPlaying && state.isInViewport) return pauseAtStep(getStepIndex());
  state.isPlaying = true;
  state.isInViewport = true;
  state.hasUserStarted = true;
  scheduleNextFrame();
}

function showPreviousStep() {
  pauseAtStep(getStepIndex() - 1);
}

function showNextStep() {
  pauseAtStep(getStepIndex() + (frames[state.frameIndex].isInterpolated ? 0 : 1));
}

function selectLayout() {
  state.activeLayout = layouts.find(({ mediaQuery }) => mediaQuery.matches);
  showFrame(state.frameIndex);
}

// A touch seeks at once. It is canceled later if it becomes a scroll or a pinch.
function handlePointerDown(event) {
  if (event.pointerType === "touch") {
    const { frameIndex, isPlaying } = state;
    state.activeTouch ??= { frameIndex, isPlaying, isCanceled: false };
  }
  if (!state.activeTouch?.isCanceled) pauseAtStep(getStepIndex());
}

// The slider may continue to follow a canceled touch until that ends.
function handleScrubberInput() {
  if (state.activeTouch?.isCanceled) stepScrubber.value = getStepIndex() + 1;
  else pauseAtStep(stepScrubber.valueAsNumber - 1);
}

// Restore the frame and the playback state from before the touch.
function cancelTouch() {
  const touch = state.activeTouch;
  if (!touch || touch.isCanceled) return;
  touch.isCanceled = true;
  state.isPlaying = touch.isPlaying;
  showFrame(touch.frameIndex);
  scheduleNextFrame();
}

function handleTouchEnd(event) {
  if (event.targetTouches.length > 0) return;
  // The slider's last input event follows this event.
  setTimeout(() => {
    state.activeTouch = null;
  });
}

function handleKeyDown(event) {
  if (!state.hasShortcuts) return;
  const actionByKey = {
    " ": togglePlayback,
    ArrowLeft: showPreviousStep,
    ArrowRight: showNextStep,
    Home: () => pauseAtStep(0),
    End: () => pauseAtStep(stepCount),
  };
  const isButtonActivation = event.key === " " && event.target.tagName === "BUTTON";
  if (!actionByKey[event.key] || isButtonActivation || hasShortcutModifier(event)) return;
  event.preventDefault();
  actionByKey[event.key]();
}

// A focused control consumes the keys that scroll, and Space scrolls only the focused document.
function releaseFocus() {
  document.activeElement?.blur();
  parent.focus();
}

function handleIntersection(entries) {
  const { intersectionRatio, intersectionRect } = entries.at(-1);
  const isMostlyVisible =
    intersectionRatio >= MIN_AUTOPLAY_VISIBLE_FRACTION ||
    intersectionRect.height >= MIN_AUTOPLAY_VISIBLE_HEIGHT_PX;
  const areControlsVisible =
    intersectionRatio > 0 &&
    intersectionRect.top < getElement("controls").getBoundingClientRect().bottom;
  state.hasShortcuts = isMostlyVisible || areControlsVisible;
  if (!state.hasShortcuts && document.hasFocus()) releaseFocus();

  const isVisible = state.hasUserStarted ? intersectionRatio > 0 : isMostlyVisible;
  if (isVisible === state.isInViewport) return;
  state.isInViewport = isVisible;
  if (!state.isInViewport) showFrame(frameIndexByStep[getStepIndex()]);
  scheduleNextFrame();
}

for (const [id, action] of Object.entries({ back: showPreviousStep, forward: showNextStep })) {
  getElement(id).addEventListener("click", (event) => {
    action();
    // After a pointer click, focus the Play button so that the space bar toggles playback.
    const isPointerClick = event.detail > 0;
    if (isPointerClick) getElement("play").focus({ preventScroll: true });
  });
}
getElement("play").addEventListener("click", togglePlayback);
getElement("step-counter").dataset.longestText = `${stepCount} / ${stepCount}`;
stepScrubber.max = stepCount;
stepScrubber.addEventListener("pointerdown", handlePointerDown);
stepScrubber.addEventListener("input", handleScrubberInput);
stepScrubber.addEventListener("pointercancel", cancelTouch);
stepScrubber.addEventListener("touchend", handleTouchEnd);
stepScrubber.addEventListener("touchcancel", handleTouchEnd);
// Chromium does not cancel a pinch that starts on a slider.
document.addEventListener("pointerdown", (event) => event.isPrimary || cancelTouch());
document.addEventListener("keydown", handleKeyDown);
for (const { mediaQuery } of layouts) mediaQuery.addEventListener("change", selectLayout);

getElement("controls").hidden = false;
selectLayout();
scheduleNextFrame();

const intersectionThresholds = Array.from({ length: 101 }, (_, percentage) => percentage / 100);
const visibilityObserver = new IntersectionObserver(handleIntersection, {
  threshold: intersectionThresholds,
});
visibilityObserver.observe(document.querySelector("main"));
