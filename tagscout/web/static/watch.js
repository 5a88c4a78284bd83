// Noticing what happens elsewhere: a new run, and other workers' answers.
import { busy, main, refresh, say } from "./live.js";

const EVERY = 4000;
let run = document.querySelector("[data-run]")?.dataset.run; // a worker's page has none

async function look() {
  if (document.hidden || busy()) return;
  if (main.matches("[data-waiting]")) return refresh();
  const response = run && (await fetch("/run"));
  const latest = response?.ok ? await response.text() : run;
  if (latest === run) return;
  if (run === "0") return location.reload();
  run = latest;
  // Photos never change under someone who is judging them.
  if (main.querySelector("form")) return say("A new run has ended. Its results show with your next step.");
  await refresh();
  say("Showing the results of a new run.");
}

// Going back shows the page as it was, and what it asks about may have been settled since.
addEventListener("pageshow", ({ persisted }) => {
  const back = persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (back && main.querySelector("#undo")) refresh();
});

setInterval(() => look().catch(() => {}), EVERY); // the server may be restarting
