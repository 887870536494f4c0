// Saying, above every view, that what it shows is old or incomplete.

import { counted, figure, h, refill } from "../dom.js";
import { data } from "../graph.js";

const FILES_NAMED = 2;
const SETTINGS_FILE = "graph.yaml";

const unreadableIn = ({ problems }) => problems.filter(({ rule }) => rule === "unreadable");

/** Why graph.yaml could not be read for some data, if it could not. */
export const settingsFault = (some) =>
  unreadableIn(some).find(({ node }) => node === SETTINGS_FILE);

function alertLine(tone, heading, details) {
  const said = details.filter(Boolean).map((text) => [" ", h("span", {}, text)]);
  return h(`p.${tone}`, {}, h("b", {}, `△ ${heading}`), said);
}

function unreadableAlert() {
  const faults = unreadableIn(data);
  if (!faults.length) return null;
  const files =
    settingsFault(data) && faults.length === 1 ? SETTINGS_FILE : counted(faults.length, "file");
  const rest = faults.length - FILES_NAMED;
  return alertLine("dead", `${files} cannot be read, so counts and best results may be wrong.`, [
    ...faults.slice(0, FILES_NAMED).map(({ message }) => message),
    rest > 0 && `The overview lists ${figure(rest)} more.`,
  ]);
}

function troubleAlert({ message, details }, lastHeard) {
  const isToday = lastHeard?.toDateString() === new Date().toDateString();
  const time = lastHeard?.toLocaleString([], {
    timeStyle: "short",
    dateStyle: isToday ? undefined : "medium",
  });
  const age = time ? `This is the graph as it was at ${time}.` : "This page may be out of date.";
  return alertLine("doubted", `${message} ${age}`, details);
}

/** A live page also gives its `trouble`, and when it last knew that it was up to date. */
export function showAlerts(trouble, lastHeard) {
  const holder = document.getElementById("alerts");
  const lines = [trouble && troubleAlert(trouble, lastHeard), unreadableAlert()].filter(Boolean);
  // A screen reader would say the same words again.
  if (holder.textContent !== lines.map((line) => line.textContent).join("")) refill(holder, lines);
}
