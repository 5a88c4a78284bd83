// Grids grow as they are scrolled, and a photo opened from one knows the photos before and after it.
import { load } from "./live.js";

const photosOf = (grid) => [...grid.querySelectorAll("[data-photo]")].map((link) => link.dataset.photo);

const watcher = new IntersectionObserver(
  async ([{ isIntersecting, target: link }]) => {
    if (!isIntersecting) return;
    watcher.disconnect();
    const page = await load(link.href);
    const cells = page?.querySelector("[data-grid]")?.children;
    if (!cells || !link.isConnected) return;
    // A deeper search of a large collection may order its first results anew.
    const grid = document.querySelector("[data-grid]");
    const shown = new Set(photosOf(grid));
    grid.append(...[...cells].filter((cell) => !shown.has(cell.dataset.photo)));
    link.replaceWith(page.querySelector(".more") ?? "");
    watch();
  },
  { rootMargin: "800px" },
);

function watch() {
  watcher.disconnect();
  const link = document.querySelector(".more");
  if (link) watcher.observe(link);
}

addEventListener("click", ({ target }) => {
  const grid = target.closest("[data-photo]")?.closest("[data-grid]");
  if (!grid) return;
  sessionStorage.photos = JSON.stringify(photosOf(grid));
});

function offerSteps() {
  const photos = JSON.parse(sessionStorage.photos ?? "[]");
  const place = photos.indexOf(new URLSearchParams(location.search).get("id"));
  for (const button of document.querySelectorAll("[data-step]")) {
    const id = place < 0 ? undefined : photos[place + Number(button.dataset.step)];
    button.hidden = id === undefined;
    // Replacing keeps the grid one step back, however many photos were seen.
    button.onclick = () => location.replace(`/photo?${new URLSearchParams({ id })}`);
  }
}

document.querySelector(".index [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
for (const name of ["refreshed", "pageshow"]) for (const act of [watch, offerSteps]) addEventListener(name, act);
