// Light or dark: the system's choice, until the button is pressed. This runs before the first paint, so nothing flashes.
document.documentElement.dataset.theme = localStorage.theme ?? "";

addEventListener("click", (event) => {
  if (!event.target.closest("#theme")) return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (localStorage.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage.theme = other === system ? "" : other;
});
