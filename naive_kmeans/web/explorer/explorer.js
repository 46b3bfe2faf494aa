// This module contains the explorer's state and the event handlers that modify it.

import { getElement, pageData, reducedMotionQuery, showPlaybackState } from "../controls.js";
import { formatMessage } from "../formatting.js";
import { CostChart } from "./chart.js";
import { MeanHandles } from "./handles.js";
import {
  convertPixelsToMean,
  extendAxes,
  getValidationError,
  padWithRandomMeans,
  roundMean,
} from "./initial_means.js";
import { ScatterPlot } from "./plot.js";
import { Run } from "./run.js";
import { reserveCommandHeight, showCommand } from "./share.js";
import { formatMeanPosition, showDatasetText, showStepStatus, updateBestCosts } from "./status.js";
import { reserveButtonWidth } from "./text_fit.js";
import { readUrlFragment, writeUrlFragment } from "./url.js";

const TRANSITION_DURATION_MS = 600;
const STEP_INTERVAL_MS = 1000;

const plot = new ScatterPlot(getElement("plot"));
const costChart = new CostChart(getElement("curve"));
const meanHandles = new MeanHandles(plot, { addMean, moveMean, removeMean });

// `state` holds every value that an event can change.
const state = {
  dataset: null,
  dataAxes: null, // These are the dataset's axes, extended to include the initial means.
  initialMeans: [],
  run: null,
  stepIndex: 0,
  initialStepIndex: 0, // The current run was first displayed at `initialStepIndex`.
  undoStack: [], // Each entry is a snapshot.
  savedStateByDataset: new Map(), // Each value contains a `snapshot` and an `undoStack`.
  activeGesture: null, // This identifies the drag or key sequence that produced `initialMeans`.
  preferredK: pageData.defaultK, // The k selector shows `preferredK` when there are no means.
  layoutWindowSize: "", // This is the window size at the last call of `updateLayout`.
  playbackTimer: null,
  animationFrameId: null,
};

// A snapshot contains all that `resetRun` needs to display a run at one step.
function createSnapshot(initialMeans, stepIndex = 0) {
  return { initialMeans, stepIndex, initialStepIndex: stepIndex };
}

function takeSnapshot() {
  const { initialMeans, stepIndex, initialStepIndex } = state;
  return { initialMeans, stepIndex, initialStepIndex };
}

const convertPointToMean = (point) =>
  roundMean(plot.projectPoint(point), state.dataset, state.dataAxes);

// Return the means of the current step, in the table's coordinates.
function getCurrentMeans() {
  return state.stepIndex < 2
    ? state.initialMeans
    : state.run.steps[state.stepIndex].means.map(convertPointToMean);
}

// Display the run of `snapshot` if its means are valid, and return whether they are.
function resetRun(snapshot) {
  const { dataset } = state;
  const errorMessage = getValidationError(snapshot.initialMeans, dataset);
  pausePlayback();
  if (!errorMessage) {
    Object.assign(state, snapshot);
    state.run = new Run(dataset, state.initialMeans);
    state.activeGesture = null;
    writeUrlFragment(pageData.datasets.length > 1 && dataset.name, state.initialMeans);
  }
  getElement("k").value = state.initialMeans.length || Math.min(state.preferredK, dataset.maxMeans);
  renderPage(errorMessage);
  return !errorMessage;
}

function resetRunWithUndo(snapshot) {
  const means = snapshot.initialMeans;
  const hasAnyMeans = state.initialMeans.length > 0 || means.length > 0;
  if (hasAnyMeans && !getValidationError(means, state.dataset))
    state.undoStack.push(takeSnapshot());
  return resetRun(snapshot);
}

function replaceMeans(means) {
  resetRunWithUndo(createSnapshot(means));
}

function addMean(pixelPosition) {
  replaceMeans([...getCurrentMeans(), convertPixelsToMean(pixelPosition, plot, state.dataAxes)]);
}

// Restart the run at its first assign step, so that the cost updates during a drag.
// Consecutive calls with the same `gesture` create a single undo entry.
function moveMean(meanIndex, pixelPosition, gesture) {
  const movedMean = convertPixelsToMean(pixelPosition, plot, state.dataAxes);
  const snapshot = createSnapshot(getCurrentMeans().with(meanIndex, movedMean), 1);
  const isSameGesture = state.activeGesture === gesture && state.stepIndex === 1;
  const isValid = isSameGesture ? resetRun(snapshot) : resetRunWithUndo(snapshot);
  if (isValid) state.activeGesture = gesture;
}

function removeMean(meanIndex) {
  replaceMeans(getCurrentMeans().toSpliced(meanIndex, 1));
}

// Restart the run with `existingMeans`, padded or truncated to the selected value of k.
function addRandomMeans(existingMeans) {
  const k = Number(getElement("k").value);
  replaceMeans(padWithRandomMeans(existingMeans, k, state.dataset.points.map(convertPointToMean)));
}

const hasNextStep = () =>
  state.initialMeans.length > 0 && !state.run.getStep(state.stepIndex).stopReason;

function showNextStep() {
  if (!hasNextStep()) {
    return renderPage(state.initialMeans.length ? "" : formatMessage("explorer_place_first"));
  }
  state.stepIndex += 1;
  renderPage();
  if (state.run.getStep(state.stepIndex).phase === "update" && !reducedMotionQuery.matches) {
    animateMeans(performance.now());
  }
}

// Move the means to their updated positions with smoothstep easing.
function animateMeans(startTimeMs) {
  const elapsedFraction = Math.min(1, (performance.now() - startTimeMs) / TRANSITION_DURATION_MS);
  drawPlot(3 * elapsedFraction ** 2 - 2 * elapsedFraction ** 3);
  if (elapsedFraction < 1) {
    state.animationFrameId = requestAnimationFrame(() => animateMeans(startTimeMs));
  }
}

// Show the previous step or, at the run's initial step, undo the last change of the initial means.
function showPreviousStep() {
  pausePlayback();
  if (state.stepIndex <= state.initialStepIndex && state.undoStack.length) {
    return resetRun(state.undoStack.pop());
  }
  state.stepIndex = Math.max(0, state.stepIndex - 1);
  renderPage();
}

function advancePlayback() {
  if (state.initialMeans.length && !hasNextStep()) state.stepIndex = 0;
  state.playbackTimer = setTimeout(advancePlayback, STEP_INTERVAL_MS);
  showNextStep();
  if (hasNextStep()) showPlaybackState(true, getElement("status"));
  else pausePlayback();
}

function pausePlayback() {
  clearTimeout(state.playbackTimer);
  state.playbackTimer = null;
  showPlaybackState(false, getElement("status"));
}

// Draw the current step. An `interpolationFraction` below 1 interpolates from the previous means.
function drawPlot(interpolationFraction = 1) {
  const step = state.run.getStep(state.stepIndex);
  const meanHistory = state.run.steps
    .slice(0, state.stepIndex + 1)
    .filter(({ phase }) => phase !== "assign")
    .map(({ means }) => means);
  if (interpolationFraction < 1) {
    const [previousMeans, targetMeans] = meanHistory.slice(-2);
    meanHistory[meanHistory.length - 1] = targetMeans.map((targetMean, meanIndex) =>
      previousMeans[meanIndex].map((x, i) => x + interpolationFraction * (targetMean[i] - x)),
    );
  }
  plot.drawStep(meanHistory, step.labels, step.switchedIndices);
  const pixelPositions = meanHistory.at(-1).map((mean) => plot.projectToCanvas(mean));
  const positionTexts = step.means.map((mean) => formatMeanPosition(mean, plot));
  meanHandles.updateButtons(pixelPositions, positionTexts);
}

function renderPage(errorMessage = "") {
  cancelAnimationFrame(state.animationFrameId);
  const step = state.run.getStep(state.stepIndex);
  const hasClippedMean = step.means.some((mean) => plot.isOutsideCanvas(mean));
  showStepStatus(step, errorMessage, hasClippedMean);
  updateBestCosts(step, state.dataset);
  showCommand(state.dataset, state.initialMeans);
  getElement("step").ariaDisabled = !hasNextStep();
  getElement("clear").ariaDisabled = state.initialMeans.length === 0;
  getElement("back").ariaDisabled = state.stepIndex + state.undoStack.length === 0;
  drawPlot();
  costChart.drawCosts(state.run.steps.slice(1, state.stepIndex + 1), state.dataset.referenceCost);
}

const getWindowSize = () =>
  `${document.documentElement.clientWidth} ${document.documentElement.clientHeight}`;

// Reserve space for the longest possible command, and give the remaining space to the plot.
function updateLayout(means) {
  const { maxMeans, longestMeanText } = state.dataset;
  const longestMeans = Array.from({ length: maxMeans }, (_, i) =>
    String(means[i] ?? "").length > longestMeanText.length ? means[i] : [longestMeanText],
  );
  reserveCommandHeight(state.dataset, longestMeans);
  state.dataAxes = extendAxes(means, state.dataset);
  plot.layOutDataset(state.dataset, state.dataAxes);
  state.layoutWindowSize = getWindowSize();
}

// Display the run of `snapshot` on `dataset`, or no means if those of `snapshot` are invalid.
function loadDataset(dataset, snapshot, undoStack = []) {
  Object.assign(state, { dataset, undoStack, run: new Run(dataset, []) }, createSnapshot([]));
  showDatasetText(dataset);
  updateLayout(getValidationError(snapshot.initialMeans, dataset) ? [] : snapshot.initialMeans);
  resetRun(snapshot);
}

// Save the current dataset's state, and return the saved state of `dataset`.
function exchangeSavedState(dataset) {
  const { savedStateByDataset, undoStack } = state;
  if (state.dataset)
    savedStateByDataset.set(state.dataset, { snapshot: takeSnapshot(), undoStack });
  return savedStateByDataset.get(dataset) ?? { snapshot: createSnapshot([]), undoStack: [] };
}

function switchDataset() {
  const dataset = pageData.datasets[getElement("datasets").selectedIndex];
  const { snapshot, undoStack } = exchangeSavedState(dataset);
  loadDataset(dataset, snapshot, undoStack);
}

// Display the start in the URL. The Back button returns to any earlier run on that dataset.
function loadStateFromUrl() {
  const { datasetName, means } = readUrlFragment();
  const requestedDataset = pageData.datasets.find(({ name }) => name === datasetName);
  const isUnknownDataset = datasetName && !requestedDataset;
  const dataset = requestedDataset ?? pageData.datasets[0];
  const { snapshot, undoStack } = exchangeSavedState(dataset);
  if (snapshot.initialMeans.length) undoStack.push(snapshot);
  const initialMeans = isUnknownDataset ? [] : (means ?? pageData.initialMeans);
  loadDataset(dataset, createSnapshot(initialMeans), undoStack);
  if (isUnknownDataset) renderPage(formatMessage("explorer_bad_start"));
}

const clickHandlerById = {
  step() {
    pausePlayback();
    showNextStep();
  },
  play: () => (state.playbackTimer ? pausePlayback() : advancePlayback()),
  back: showPreviousStep,
  clear: () => replaceMeans([]),
  random: () => addRandomMeans([]),
};
for (const [id, handler] of Object.entries(clickHandlerById)) {
  getElement(id).addEventListener("click", handler);
}
getElement("datasets").append(...pageData.datasets.map(({ label }) => new Option(label)));
getElement("datasets").hidden = pageData.datasets.length === 1;
getElement("datasets").addEventListener("change", switchDataset);
for (let k = 1; k <= pageData.maxMeans; k++) {
  getElement("k").append(new Option(formatMessage("name_k", { k }), k));
}
getElement("k").addEventListener("change", () => {
  state.preferredK = Number(getElement("k").value);
  addRandomMeans(getCurrentMeans());
});
reserveButtonWidth(getElement("play"), [formatMessage("play"), formatMessage("pause")]);
reserveButtonWidth(getElement("step"), [
  formatMessage("explorer_step"),
  formatMessage("explorer_step_assign"),
  formatMessage("explorer_step_update"),
]);
addEventListener("hashchange", loadStateFromUrl);

// The points are serialized in column-major order, which makes the JSON shorter.
for (const datasetRecord of pageData.datasets) {
  const { columns } = datasetRecord;
  datasetRecord.points = columns[0].map((_, rowIndex) => columns.map((column) => column[rowIndex]));
}
Object.assign(document.querySelector("main"), {
  hidden: false,
  className: top === self ? "standalone" : "",
});
loadStateFromUrl();
addEventListener("resize", () => {
  // A mobile browser also fires the resize event when it shows or hides its address bar.
  if (getWindowSize() === state.layoutWindowSize) return;
  updateLayout(state.initialMeans);
  renderPage();
});
