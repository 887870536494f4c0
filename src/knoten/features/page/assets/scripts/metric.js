// A chart for each group of points that can be compared.

import { chart, downloadChart } from "./chart.js";
import { groupBy, h } from "./dom.js";
import { byId, data, nodes } from "./graph.js";
import { action, menu, notice } from "./parts.js";
import { go } from "./route.js";

/** The metric's points, and among them the runs that crashed before they had a value. */
function pointsOf(metric) {
  const points = metric.points.map((point) => ({ ...point, node: byId.get(point.id) }));
  const measured = new Set(points.map((point) => point.node));
  for (const node of nodes.filter(
    (each) => each.run?.metric === metric.name && !measured.has(each),
  )) {
    const inSeries = (point) => point.node.run?.series === node.run.series;
    const before = points.findLastIndex(
      (point) => inSeries(point) && point.node.run.step < node.run.step,
    );
    const place = before < 0 ? Math.max(0, points.findIndex(inSeries)) : before + 1;
    points.splice(place, 0, { node, apart: points.find(inSeries)?.apart ?? null, buildsOn: [] });
  }
  for (const point of points)
    point.parents = point.node.run ? [point.node.run.built_on] : point.buildsOn;
  return points;
}

function pool(metric, series, points) {
  const run = series && points.findLast((point) => point.node.run.metric === metric.name)?.node.run;
  const goal = run?.goal ?? metric.goal;
  let best;
  for (const point of points) {
    point.record =
      point.counts &&
      (!best || (goal === "min" ? point.value < best.value : point.value > best.value));
    if (point.record) best = point;
  }
  return {
    metric,
    goal,
    points,
    best,
    label: series ? `${metric.name} in ${series}` : metric.name,
  };
}

function poolsOf(metric, passes, series) {
  const points = pointsOf(metric).filter(
    ({ node }) => passes.has(node) && (!series || node.run?.series === series),
  );
  return [...groupBy(points, (point) => series || point.apart)].map((group) =>
    pool(metric, ...group),
  );
}

export const bestOf = (metric, passes) => poolsOf(metric, passes).filter((each) => each.best);

function noMetrics() {
  const how = h("pre", {}, "metrics:\n  accuracy: {goal: max}");
  return notice(
    "No metric is declared",
    h("p", {}, "Name a result in graph.yaml to follow it here, or import a log."),
    how,
  );
}

export function metricView(route, passes, room) {
  if (!data.metrics.length) return { element: noMetrics() };
  const metric = data.metrics.find(({ name }) => name === route.metric) ?? data.metrics[0];
  const series = [
    ...new Set(metric.points.map(({ id }) => byId.get(id).run?.series).filter(Boolean)),
  ];
  const pools = poolsOf(metric, passes, series.includes(route.series) ? route.series : "");
  const width = Math.max(320, room.width - (room.width > 600 ? 66 : 26));
  const height = Math.max(
    320,
    Math.min(width * 0.7, (room.height - 80) / Math.min(2, pools.length) - 100),
  );
  const charts = pools.map((each) => ({ ...chart(each, width, height), label: each.label }));
  const tools = h(
    "div.tools",
    {},
    menu(
      "Metric",
      data.metrics.map(({ name }) => [name, name]),
      metric.name,
      (name) => go({ metric: name, series: "" }),
    ),
    series.length > 0 &&
      menu(
        "Series",
        [["", "Every series"], ...series.map((name) => [name, name])],
        route.series,
        (name) => go({ series: name }),
      ),
  );
  const figures = charts.map(({ picture, caption, label }) =>
    h(
      "figure",
      {},
      picture,
      h(
        "div.under",
        {},
        caption,
        action("Download SVG", () => downloadChart(picture, label)),
      ),
    ),
  );
  const none = notice(
    "No point to show",
    h("p", {}, `No node here has a number for ${metric.name}.`),
  );
  const update = ({ node }) => {
    for (const each of charts) each.visit(node);
  };
  return {
    element: h("div.charts", {}, tools, figures.length ? figures : none),
    update,
    fluid: true,
  };
}
