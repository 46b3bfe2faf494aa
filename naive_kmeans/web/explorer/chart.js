// This module defines a canvas chart with tick labels, and the cost chart that extends it.

import { createElement, pageData } from "../controls.js";
import { formatCost } from "../formatting.js";
import { chooseTicks, estimateMaxLabelWidth } from "./ticks.js";

export class Chart {
  constructor(figure) {
    this.figure = figure;
    this.plotArea = figure.querySelector(".plot-area");
    this.canvas = figure.querySelector("canvas");
    this.context = this.canvas.getContext("2d");
  }

  // Set the x and y `axes`, and clear the canvas. Each axis requires `low` and `high`, and may
  // define `origin`, `unit`, `hasIntegerTicks`, `shouldHideTicks` and `formatTick`.
  setAxes(axes) {
    this.axes = axes;
    this.size = [this.plotArea.clientWidth, this.plotArea.clientHeight];
    this.yTickFractions = this.renderTicks(1, this.figure.querySelector(".y-ticks"));
    this.size[0] = this.plotArea.clientWidth; // The y tick labels may have changed the width.
    this.renderTicks(0, this.figure.querySelector(".x-ticks"));
    const [width, height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    Object.assign(this.canvas, { width, height });
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  // Fill `container` with tick labels, and return their positions as fractions of the axis length.
  renderTicks(axisIndex, container) {
    const isXAxis = axisIndex === 0;
    const ticks = chooseTicks(this.axes[axisIndex], axisIndex, this.size[axisIndex]);
    const tickLabels = ticks.map(({ fraction, text }) => {
      const label = createElement("span", { textContent: text });
      label.style[isXAxis ? "left" : "bottom"] = `${100 * fraction}%`;
      return label;
    });
    container.replaceChildren(...tickLabels);
    if (!isXAxis) container.style.width = `${estimateMaxLabelWidth(ticks) + 6}px`;
    return ticks.map(({ fraction }) => fraction);
  }

  toPixels([x, y]) {
    const [xAxis, yAxis] = this.axes;
    return [
      (this.size[0] * (x - xAxis.low)) / (xAxis.high - xAxis.low),
      (this.size[1] * (yAxis.high - y)) / (yAxis.high - yAxis.low),
    ];
  }

  fromPixels([left, top]) {
    const [xAxis, yAxis] = this.axes;
    return [
      xAxis.low + (left / this.size[0]) * (xAxis.high - xAxis.low),
      yAxis.high - (top / this.size[1]) * (yAxis.high - yAxis.low),
    ];
  }

  clampToCanvas(pixelPosition) {
    return pixelPosition.map((value, i) => Math.max(0, Math.min(value, this.size[i])));
  }

  addPolyline(vertices) {
    for (const [i, [x, y]] of vertices.entries()) this.context[i ? "lineTo" : "moveTo"](x, y);
  }

  // Fill and stroke the single path that the callback `buildPath` adds to the context.
  drawPath({ fill, stroke, lineWidth = 1, alpha = 1 }, buildPath) {
    const { context } = this;
    context.beginPath();
    buildPath();
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth, globalAlpha: alpha });
    if (fill) context.fill();
    if (stroke) context.stroke();
  }
}

const COST_AXIS_LIMIT_RATIO = 1.15;
const MAX_COST_MARKER_RADIUS_PX = 3.5;

export class CostChart extends Chart {
  // Plot the cost of each assign and update step. `referenceCost` scales an empty chart.
  drawCosts(steps, referenceCost) {
    const { foreground, background, gridLine } = pageData.colors;
    const maxIteration = 5 * Math.ceil((steps.length / 2 + 1) / 5);
    const maxCost = steps[0]?.cost || referenceCost || 1;
    this.setAxes([
      { low: 1 - 0.05 * maxIteration, high: 1.05 * maxIteration, hasIntegerTicks: true },
      { low: 0, high: COST_AXIS_LIMIT_RATIO * maxCost, formatTick: maxCost >= 1e6 && formatCost },
    ]);
    const [width, height] = this.size;
    this.drawPath({ stroke: gridLine }, () => {
      for (const tickFraction of this.yTickFractions) {
        this.addPolyline([0, width].map((x) => [x, height * (1 - tickFraction)]));
      }
    });
    const vertices = steps.map((step, i) => this.toPixels([1 + i / 2, step.cost]));
    this.drawPath({ stroke: foreground, lineWidth: 1.8 }, () => this.addPolyline(vertices));
    const radius = Math.min(MAX_COST_MARKER_RADIUS_PX, width / maxIteration / 5);
    for (const [i, [x, y]] of vertices.entries()) {
      const fill = steps[i].phase === "assign" ? background : foreground;
      this.drawPath({ fill, stroke: foreground, lineWidth: 1.3 }, () =>
        this.context.arc(x, y, radius, 0, 2 * Math.PI),
      );
    }
  }
}
