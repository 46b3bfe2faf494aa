// This module computes the steps of a run lazily, and formats their headings and captions.

import { pageData } from "../controls.js";
import { formatCost, formatMessage, joinSentences } from "../formatting.js";
import { computeCost, iterateSteps } from "./loop.js";

export class Run {
  constructor(dataset, initialMeans) {
    // The points are relative to `dataset.origin`, so the means must be relative to it too.
    const means = initialMeans.map((mean) => mean.map((value, i) => value - dataset.origin[i]));
    this.points = dataset.points;
    this.steps = [{ phase: "start", iteration: 0, means }];
    this.stepIterator = iterateSteps(dataset.points, means);
    this.visitedMeans = new Set(); // Repeated means indicate a cycle caused by rounding error.
  }

  // Return the step at `stepIndex`, or undefined if the run terminates before it.
  getStep(stepIndex) {
    while (this.steps.length <= stepIndex && !this.steps.at(-1).stopReason) this.computeNextStep();
    return this.steps[stepIndex];
  }

  // Append one step. Only the final step has a `stopReason`, which is also a template key.
  computeNextStep() {
    const previousLabels = this.steps.at(-1).labels;
    const step = this.stepIterator.next().value;
    step.iteration = Math.ceil(this.steps.length / 2);
    step.cost = computeCost(this.points, step.labels, step.means);
    if (step.phase === "assign") {
      step.switchedIndices =
        previousLabels &&
        [...step.labels.keys()].filter((i) => step.labels[i] !== previousLabels[i]);
      if (step.switchedIndices?.length === 0) step.stopReason = "converged";
      else if (this.visitedMeans.has(String(step.means))) step.stopReason = "converged_rounding";
      this.visitedMeans.add(String(step.means));
    } else if (step.iteration === pageData.maxIterations) {
      step.stopReason = "stopped";
    }
    this.steps.push(step);
  }
}

export function formatHeading(step) {
  const heading = formatMessage(`heading_${step.phase}`, step);
  if (!step.stopReason) return heading;
  const templateKey = step.stopReason === "stopped" ? "heading_not_converged" : "heading_converged";
  return formatMessage(templateKey, { heading });
}

export function formatCaption(step) {
  if (step.stopReason) {
    const templateValues = step.stopReason === "stopped" ? { count: step.iteration } : {};
    return joinSentences(
      formatMessage(step.stopReason, templateValues),
      formatMessage("cost", { cost: formatCost(step.cost) }),
    );
  }
  if (step.emptyClusterCount) return formatMessage("emptied", { count: step.emptyClusterCount });
  const switchedCount = step.switchedIndices?.length;
  return joinSentences(
    formatMessage(step.phase),
    switchedCount && formatMessage("switched_ringed", { count: switchedCount }),
  );
}
