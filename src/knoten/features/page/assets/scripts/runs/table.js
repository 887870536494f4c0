// The table of a series' runs. It sorts as `index --sort` does, and draws one page of rows.

import { counted, figure, groupBy, h } from "../dom.js";
import { byId } from "../graph.js";
import { action, menu, nodeLink, pill, pills, signed } from "../parts.js";
import { address, adjust, go } from "../route.js";
import { cellNumber, cellsOf, cellText, runAt, shortCell } from "./data.js";

const RUNS_ON_A_PAGE = 100;
const COLUMNS_OF_A_KIND = 10;
const WHERE_TESTS = {
  "<": (cell, wanted) => cellNumber(cell) < cellNumber(wanted),
  "<=": (cell, wanted) => cellNumber(cell) <= cellNumber(wanted),
  ">": (cell, wanted) => cellNumber(cell) > cellNumber(wanted),
  ">=": (cell, wanted) => cellNumber(cell) >= cellNumber(wanted),
  "=": sameCell,
  "!=": (cell, wanted) => !sameCell(cell, wanted),
};

function sameCell(cell, wanted) {
  return (
    cellText(cell) === cellText(wanted) || (typeof cell === "number" && cell === cellNumber(wanted))
  );
}

/** A column for a field that every run has. */
function fieldColumn(series, name) {
  const rows = [...series.ids.keys()].filter((row) => name in runAt(series, row).run);
  return { name, label: name, rows, cells: rows.map((row) => runAt(series, row).run[name]) };
}

/** The step, the metric, its difference, the parameters and the other results. */
function runColumns(series) {
  const metric = series.columns.filter(({ name }) => name === `results.${series.metric}`);
  const others = series.columns.filter((column) => !metric.includes(column));
  series.tableColumns ??= [
    fieldColumn(series, "step"),
    ...metric,
    fieldColumn(series, "difference"),
    ...others.filter((column) => "key" in column),
    ...others.filter((column) => !("key" in column)),
  ].filter((column) => column.rows.length > 0);
  return series.tableColumns;
}

function columnNamed(columns, name) {
  const key = name.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  return (
    columns.find((column) => column.name === name) ??
    columns.find((column) => column.label === name) ??
    columns.find((column) => column.key === key)
  );
}

/** One condition, such as `loss<0.5`, as its column and a test of a row, or else as a fault. */
function parseWhere(text, columns) {
  const [, name, sign, value] = text.match(/^\s*(.+?)\s*([<>!]?=|[<>])\s*(.+?)\s*$/) ?? [];
  if (!name)
    return {
      fault: `“${text.trim()}” is not a condition. Write NAME=VALUE, or use <, >, <=, >= or !=.`,
    };
  const column = columnNamed(columns, name);
  if (!column) return { fault: `No run of this series has “${name}”.` };
  const spelt = column.cells.find((cell) => cellText(cell) === value) ?? value;
  const wanted = Number.isNaN(Number(value)) ? spelt : [value, Number(value)];
  if (/[<>]/.test(sign) && cellNumber(wanted) === undefined)
    return { fault: `“${text.trim()}” needs a number after ${sign}.` };
  const cells = cellsOf(column);
  const test = (row) => cells.has(row) && WHERE_TESTS[sign](cells.get(row), wanted);
  return { column, sign, test };
}

/** As in `index --where`, a row must meet every comparison, and any one `=` of each name. */
function meetsAll(conditions) {
  const groups = [
    ...groupBy(conditions, (each) => (each.sign === "=" ? each.column : each)).values(),
  ];
  return (row) => groups.every((group) => group.some(({ test }) => test(row)));
}

/** Numbers, then texts, then runs without a value. What a crash had measured is not the best. */
function sortedRuns(series, rows, { column, descends }) {
  const cells = cellsOf(column);
  const keyed = rows.map((row) => {
    const number = cellNumber(cells.get(row));
    if (number === undefined) return [cells.has(row) ? 2 : 3, cellText(cells.get(row)), row];
    return [column.goal && runAt(series, row).status === "crashed" ? 1 : 0, number, row];
  });
  const order = (a, b) => (descends ? -1 : 1) * (Number(a > b) - Number(a < b));
  return keyed.sort((a, b) => a[0] - b[0] || order(a[1], b[1])).map(([, , row]) => row);
}

function chosenOrder(route, columns) {
  const [, name, direction] = (route.sort ?? "").match(/^(.*?)(?::(asc|desc))?$/s);
  const column = columnNamed(columns, name) ?? columns[0];
  return { column, descends: direction ? direction === "desc" : column.goal === "max" };
}

/** The columns that many runs fill, and those that the reader sorts or filters by. */
function shownColumns(series, columns, asked) {
  const isCommon = (column) => !("key" in column) || column.rows.length * 4 > series.ids.length;
  const common = (prefix) =>
    columns
      .filter((column) => column.name.startsWith(prefix) && isCommon(column))
      .slice(0, COLUMNS_OF_A_KIND);
  const shown = new Set([...common("results."), ...common("params."), ...asked]);
  return columns.filter((column) => shown.has(column) || column.name === column.label);
}

function sortingHeader(column, order) {
  const isChosen = column === order.column;
  const sort = isChosen ? `${column.name}:${order.descends ? "asc" : "desc"}` : column.name;
  const button = {
    type: "button",
    title: `Sort by ${column.name}`,
    "data-focus": `sort ${column.name}`,
  };
  return h(
    "th.run-value",
    { scope: "col", "aria-sort": isChosen && (order.descends ? "descending" : "ascending") },
    h("button", { ...button, click: () => go({ sort, page: "" }) }, column.label),
  );
}

function valueCell(column, row, { run }) {
  const cell = cellsOf(column).get(row);
  if (column.name !== "difference" || cell === undefined)
    return h("td.run-value", { title: cellText(cell) }, shortCell(cell));
  const text = signed(Number(cell.toPrecision(3)));
  if (!run.within_noise) return h("td.run-value", {}, text);
  return h("td.run-value.quiet.within-noise", { title: "within noise" }, text);
}

/** The parameters that a run set, of those that have no column and that its title does not tell. */
function otherSettings(series, row, hidden) {
  if (runAt(series, row).run.params_from_title) return null;
  const own = hidden.filter((column) => "key" in column && cellsOf(column).has(row));
  const text = (column) => {
    const old = series.sides[row].changes?.find(([key]) => key === column.key)?.[1] ?? null;
    const now = shortCell(cellsOf(column).get(row));
    return old === null ? `${column.label}=${now}` : `${column.label} ${shortCell(old)} → ${now}`;
  };
  return own.length > 0 && h("div.run-settings", {}, own.map(text).join(", "));
}

const pickedRuns = (route) => [route.a, route.b].filter((id) => byId.get(id)?.run);

/** A box to tick. A third tick takes the place of the second. */
function pickBox(node, route) {
  const picked = pickedRuns(route);
  const change = (event) => {
    const others = picked.filter((id) => id !== node.id);
    const [a = "", b = ""] = event.target.checked ? [...others.slice(0, 1), node.id] : others;
    adjust({ a, b });
  };
  return h("input", {
    type: "checkbox",
    checked: picked.includes(node.id),
    "aria-label": `Compare step ${node.run.step}`,
    "data-focus": `pick ${node.id}`,
    change,
  });
}

/** The cells of a line, with the run after its step, and its status after the metric. */
const inTableOrder = ([step, first, ...rest], run, status) => [step, run, first, status, rest];

function runRows(series, rows, shown, route) {
  const hidden = series.columns.filter((column) => !shown.includes(column));
  return rows.map((row) => {
    const node = runAt(series, row);
    const isBest = node.id === series.best;
    return h(
      "tr",
      {},
      h("td", {}, pickBox(node, route)),
      inTableOrder(
        shown.map((column) => valueCell(column, row, node)),
        h("td.run-title", {}, nodeLink(node), otherSettings(series, row, hidden)),
        h("td.run-status", {}, pills(node), isBest && pill("open", "★ best")),
      ),
    );
  });
}

function runPager(page, count) {
  const first = page * RUNS_ON_A_PAGE;
  const last = Math.min(first + RUNS_ON_A_PAGE, count);
  if (count <= RUNS_ON_A_PAGE) return h("span.quiet.run-count", {}, counted(count, "run"));
  const turn = (label, to, isPossible) =>
    Object.assign(
      action(label, () => go({ page: String(to + 1) })),
      { disabled: !isPossible },
    );
  return h(
    "div.tools.run-count",
    {},
    h("span.quiet", {}, `${figure(first + 1)} to ${figure(last)} of ${figure(count)}`),
    turn("Previous", page - 1, page > 0),
    turn("Next", page + 1, last < count),
  );
}

function runTableTools(route, columns, order) {
  const where = h("input.run-where", {
    type: "text",
    value: route.where ?? "",
    placeholder: `Filter, as in ${columns[1]?.label ?? "step"}<1, step>=10`,
    "aria-label": "Conditions, with commas between",
    "data-focus": "where",
    change: (event) => go({ where: event.target.value, page: "" }),
  });
  const choices = columns.map((column) => [column.name, `By ${column.label}`]);
  const compare =
    pickedRuns(route).length === 2
      ? h("a", { href: address({ part: "compare" }) }, "Compare the two")
      : h("span.quiet", {}, "Tick two to compare");
  return [
    where,
    menu("Sort", choices, order.column.name, (sort) => go({ sort, page: "" })),
    compare,
  ];
}

export function tablePart({ series, route, passes }) {
  const columns = runColumns(series);
  const order = chosenOrder(route, columns);
  const conditions = (route.where?.match(/[^,]*[^,\s][^,]*/g) ?? []).map((text) =>
    parseWhere(text, columns),
  );
  const sound = conditions.filter(({ fault }) => !fault);
  const matches = [...series.ids.keys()]
    .filter((row) => passes.has(runAt(series, row)))
    .filter(meetsAll(sound));
  const lastPage = Math.ceil(matches.length / RUNS_ON_A_PAGE) - 1;
  const page = Math.max(0, Math.min(lastPage, (Number.parseInt(route.page, 10) || 1) - 1));
  const rows = sortedRuns(series, matches, order).slice(
    page * RUNS_ON_A_PAGE,
    (page + 1) * RUNS_ON_A_PAGE,
  );
  const shown = shownColumns(
    series,
    columns,
    [order, ...sound].map(({ column }) => column),
  );
  const headers = shown.map((column) => sortingHeader(column, order));
  const plain = ["run", "status"].map((name) => h("th", { scope: "col" }, name));
  const unshown = columns.length - shown.length;
  return [
    h("div.tools", {}, runTableTools(route, columns, order), runPager(page, matches.length)),
    conditions.map(({ fault }) => fault && h("p.run-fault", { role: "alert" }, fault)),
    h(
      "div.run-grid",
      { tabindex: 0, "data-scroll": "runs" },
      h(
        "table.run-table",
        {},
        h("thead", {}, h("tr", {}, h("td"), inTableOrder(headers, ...plain))),
        h("tbody", {}, runRows(series, rows, shown, route)),
      ),
      !rows.length && h("p.quiet", {}, `No run of ${series.name} matches.`),
    ),
    h(
      "p.quiet.footnote",
      {},
      shown.some(({ name }) => name === "difference") &&
        "A difference is from the run that it built on, and ~ is within noise. ",
      unshown > 0 &&
        `Not shown until you sort or filter by one: ${counted(unshown, "more column")}.`,
    ),
  ];
}
