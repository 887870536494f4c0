// The series of runs, their columns and their edits, as the engine gave them.

import { byId, data } from "../graph.js";

const runIndexes = new WeakMap();

function indexRuns() {
  const seats = new Map();
  for (const series of data.series)
    for (const [row, id] of series.ids.entries()) seats.set(id, { series, row });
  const edits = new Map(data.edits.shown.map(([id, text, linesCut]) => [id, { text, linesCut }]));
  return { seats, edits, editsLeftOut: new Set(data.edits.leftOut) };
}

/** By a run's id: its series and its row in it (`seats`), and its edit. */
export function runIndex() {
  if (!runIndexes.has(data.series)) runIndexes.set(data.series, indexRuns());
  return runIndexes.get(data.series);
}

export const runAt = (series, row) => byId.get(series.ids[row]);

/** A column's cells by row. */
export function cellsOf(column) {
  column.byRow ??= new Map(column.rows.map((row, place) => [row, column.cells[place]]));
  return column.byRow;
}

// A cell is a number, a text, or a text such as 524K with the number that it stands for.
export const cellText = (cell) => String((Array.isArray(cell) ? cell[0] : cell) ?? "");

export function cellNumber(cell) {
  if (Array.isArray(cell)) return cell[1];
  return typeof cell === "number" ? cell : undefined;
}

/** A cell without the last digits of a float that was printed in full. */
export function shortCell(cell, digits = 6) {
  const isLong = typeof cell === "number" && !Number.isInteger(cell) && String(cell).length > 10;
  return isLong ? String(Number(cell.toPrecision(digits))) : cellText(cell);
}
