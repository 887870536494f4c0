// A chart for each group of points that can be compared.

import { groupBy, h } from "./dom.js";
import { filterInWords } from "./filters.js";
import { byId, data, nodes } from "./graph.js";
import { menu, notice } from "./parts.js";
import { go } from "./route.js";
import { chartFigure } from "./runs/chart.js";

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
    points.splice(place, 0, { id: node.id, node, apart: points.find(inSeries)?.apart });
  }
  for (const point of points)
    point.parents = point.node.run ? [point.node.run.built_on] : (point.buildsOn ?? []);
  return points;
}

/** Points that are compared with each other, with the records that the engine found among them. */
function poolOf(metric, series, points) {
  const { goal, best, records, noise } = metric.pools.find((each) => each.series === series);
  return {
    metric,
    goal,
    points,
    best: points.find((point) => point.id === best),
    records: new Set(records),
    noise: new Map(noise),
    label: series ? `${metric.name} in ${series}` : metric.name,
  };
}

/** The pools in which a point passes the filters. That of `knoten metric`'s record is first. */
function poolsOf(metric, passes, series) {
  const points = pointsOf(metric).filter(({ node }) => !series || node.run?.series === series);
  const isHeadline = (pool) => Number(pool.best?.id === metric.best);
  return [...groupBy(points, (point) => series || point.apart || "")]
    .filter(([, members]) => members.some(({ node }) => passes.has(node)))
    .map((group) => poolOf(metric, ...group))
    .sort((a, b) => isHeadline(b) - isHeadline(a));
}

/** A filter chooses among the pools, and never changes the `best` of one. */
export const bestOf = (metric, passes) => poolsOf(metric, passes).filter((each) => each.best);

/** The nodes that pass the search and the menus, and those settings in words. */
const chartFilter = (route, passes) => ({ passes, words: filterInWords(route) });

/** The chart of one series' own metric, if that is declared and a run passes the filters. */
export function seriesChart({ name, metric: measured }, route, passes, width, height) {
  const metric = data.metrics.find((each) => each.name === measured);
  if (!metric?.pools.some((pool) => pool.series === name)) return null;
  const [pool] = poolsOf(metric, passes, name);
  return pool && chartFigure(pool, chartFilter(route, passes), width, height).element;
}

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
  const series = metric.pools.map((pool) => pool.series).filter(Boolean);
  const pools = poolsOf(metric, passes, series.includes(route.series) ? route.series : "");
  const width = Math.max(320, room.width - (room.width > 600 ? 66 : 26));
  const height = Math.max(
    400,
    Math.min(width * 0.7, (room.height - 80) / Math.min(2, pools.length) - 100),
  );
  const filter = chartFilter(route, passes);
  const charts = pools.map((pool) => chartFigure(pool, filter, width, height));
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
  const figures = charts.map((each) => each.element);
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
