// Where a live page gets its news. A source has `data`, and `state`: a stamp that changes with
// the graph, and the time at which it held. Either throws a `Trouble` if it cannot say.

import { h } from "../dom.js";

const STATE_PATIENCE = 30_000;
const MISSED_BEATS = 8;

export class Trouble extends Error {
  constructor(heading, ...details) {
    super(heading);
    this.details = details;
  }
}

const cannotRead = ({ error, hint }) => new Trouble("The graph cannot be read.", error, hint);

async function askServer(route, signal) {
  const silence = () => {
    throw new Trouble("knoten serve has stopped, or does not answer.");
  };
  const answer = await fetch(route, { signal }).catch(silence);
  const text = await answer.text().catch(silence);
  if (answer.ok) return text;
  if (answer.status === 401)
    throw new Trouble("knoten serve wants its token again.", "Open /?token=TOKEN.");
  const isOurs = answer.headers.get("content-type") === "application/json";
  throw isOurs ? cannotRead(JSON.parse(text)) : new Trouble(`The server answers ${answer.status}.`);
}

export const serverSource = () => ({
  name: "knoten serve",
  pause: 2000,
  loadedAt: new Date(),
  state: async () => ({
    stamp: await askServer("state", AbortSignal.timeout(STATE_PATIENCE)),
    time: new Date(),
  }),
  data: async () => JSON.parse(await askServer("data")),
});

const watchEnded = () => new Trouble("knoten viz --watch has stopped, or writes another file.");

/** A page on the disk may not read a file, but it may run one as a script. See watch.py. */
function readBeside(name) {
  return new Promise((resolve, reject) => {
    const finish = () => {
      script.remove();
      if (script.news) resolve(script.news);
      else reject(watchEnded());
    };
    const file = location.pathname.split("/").at(-1);
    const src = `./${file}.live/${name}.js?${Date.now()}`;
    const script = h("script", { src, charset: "utf-8", load: finish, error: finish });
    document.head.append(script);
  });
}

export function watchSource() {
  let [lastBeat, missed] = [null, 0];
  const state = async () => {
    const { beat, stamp, fault } = await readBeside("state");
    [lastBeat, missed] = [beat, beat === lastBeat ? missed + 1 : 0];
    if (missed >= MISSED_BEATS) throw watchEnded(); // it was killed, and left its files
    if (fault) throw cannotRead(fault);
    return { stamp, time: new Date(beat * 1000) };
  };
  return { name: "knoten viz --watch", pause: 1000, state, data: () => readBeside("data") };
}
