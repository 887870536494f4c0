const { looks, frames } = JSON.parse(document.body.dataset.frames);
const STEP_TIME = 900;
const last = frames.length - 1;
const slider = document.querySelector("#slider");
const play = document.querySelector("#play");
const commits = document.querySelectorAll("#log button");
let timer = null;

function show(number) {
  const { shown, named } = frames[number];
  slider.value = number;
  document.querySelector("#position").value = `${number + 1} of ${frames.length}`;
  document.querySelectorAll("#claims > g").forEach((claim, position) => {
    const { classes, words } = looks[shown[position]];
    claim.setAttribute("class", classes);
    claim.classList.toggle("named", named.includes(claim.dataset.id));
    claim.querySelector(".status").textContent = words;
  });
  for (const link of document.querySelectorAll("#links > path")) {
    link.classList.toggle("absent", Number(link.dataset.since) > number);
  }
  commits.forEach((commit, position) => {
    commit.setAttribute("aria-current", position === number);
  });
}

/** Shows a frame, and scrolls its commit and its first claim into view. */
function follow(number) {
  show(number);
  for (const element of [commits[number], document.querySelector(".named")]) {
    element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

function start() {
  if (slider.valueAsNumber === last) follow(0);
  play.textContent = "Pause";
  timer = setInterval(() => {
    follow(Math.min(slider.valueAsNumber + 1, last));
    if (slider.valueAsNumber === last) pause();
  }, STEP_TIME);
}

function goTo(number) {
  pause();
  follow(Math.max(0, Math.min(number, last)));
}

play.addEventListener("click", () => (timer ? pause() : start()));
slider.addEventListener("input", () => goTo(slider.valueAsNumber));
document.querySelector("#back").addEventListener("click", () => goTo(slider.valueAsNumber - 1));
document.querySelector("#next").addEventListener("click", () => goTo(slider.valueAsNumber + 1));
commits.forEach((commit, number) => {
  commit.addEventListener("click", () => goTo(number));
});
show(last);
const log = document.querySelector("#log");
log.scrollTop = log.scrollHeight;
