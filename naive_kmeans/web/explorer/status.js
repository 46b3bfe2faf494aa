// This module displays the text for the current step, the dataset and the best cost for each k.

import { getElement, pageData, setText } from "../controls.js";
import { formatCost, formatMessage, formatNumber, joinSentences } from "../formatting.js";
import { formatCaption, formatHeading } from "./run.js";
import { fitText } from "./text_fit.js";

const MAX_DISPLAYED_COSTS = 8;

// Each value maps k to the lowest cost of a converged run.
const bestCostsByDataset = new Map(pageData.datasets.map((dataset) => [dataset, new Map()]));

// Display the heading, caption and cost of `step`. A non-empty `errorMessage` replaces the caption.
export function showStepStatus(step, errorMessage, hasClippedMean) {
  const meanCount = step.means.length;
  const hasStarted = step.phase !== "start";
  const instructions = meanCount
    ? formatMessage("explorer_placed", { count: meanCount })
    : formatMessage("explorer_empty");
  const caption = joinSentences(
    hasStarted ? formatCaption(step) : instructions,
    hasClippedMean && formatMessage("far_mean"),
  );
  const heading = hasStarted ? formatHeading(step) : formatMessage("explorer_heading");
  fitText(getElement("heading"), heading);
  fitText(getElement("caption"), errorMessage || caption);
  fitText(getElement("cost"), hasStarted ? formatCost(step.cost) : "–");
  const nextPhase = step.phase === "assign" ? "update" : "assign";
  const labelKey = meanCount && !step.stopReason ? `explorer_step_${nextPhase}` : "explorer_step";
  setText(getElement("step"), formatMessage(labelKey));
}

// Record the cost of a converged `step`, and display the best costs for the nearest values of k.
export function updateBestCosts(step, dataset) {
  const bestCostByK = bestCostsByDataset.get(dataset);
  const currentK = step.means.length;
  if (step.stopReason && step.stopReason !== "stopped") {
    bestCostByK.set(currentK, Math.min(step.cost, bestCostByK.get(currentK) ?? Infinity));
  }
  const costsText = [...bestCostByK]
    .sort(([firstK], [secondK]) => Math.abs(firstK - currentK) - Math.abs(secondK - currentK))
    .slice(0, MAX_DISPLAYED_COSTS)
    .sort(([firstK], [secondK]) => firstK - secondK)
    .map(([k, cost]) => formatMessage("explorer_record", { k, cost: formatCost(cost) }))
    .map((entryText) => entryText.replaceAll(" ", "\u00a0"))
    .join("\u00a0· ");
  const message = costsText && formatMessage("explorer_best", { records: costsText });
  fitText(getElement("best-costs"), message);
}

export function showDatasetText(dataset) {
  getElement("datasets").selectedIndex = pageData.datasets.indexOf(dataset);
  setText(getElement("x-label"), dataset.axes[0].name);
  setText(getElement("y-label"), dataset.axes[1].name);
  setText(getElement("footnote"), dataset.footnote);
  setText(getElement("command-label"), dataset.commandLabel);
  for (const option of getElement("k").options) option.disabled = option.value > dataset.maxMeans;
}

// Format the coordinates of `mean` for a screen reader, in the units of the tick labels.
export function formatMeanPosition(mean, plot) {
  const [x, y] = plot
    .projectPoint(mean)
    .map((value, i) => formatNumber(plot.axes[i].origin + plot.axes[i].unit * value));
  return mean.length > 1 ? formatMessage("coordinates", { x, y }) : x;
}
