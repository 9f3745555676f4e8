// A notebook may hold several results, and may run this script more than once.
for (const section of document.querySelectorAll(".fourfold [data-slider]:not([data-ready])")) {
  section.dataset.ready = "";
  const stops = JSON.parse(section.querySelector("script").textContent);
  const slider = section.querySelector("input");
  const reset = section.querySelector("button");
  const show = () => {
    const at = slider.valueAsNumber;
    for (const part of section.querySelectorAll("[data-text]"))
      part.textContent = stops.texts[part.dataset.text][at];
    for (const part of section.querySelectorAll("[data-shade]"))
      part.style.setProperty("--shade", stops.shades[part.dataset.shade][at]);
    for (const part of section.querySelectorAll("[data-move]"))
      part.setAttribute("transform", stops.moves[part.dataset.move][at]);
    slider.setAttribute("aria-valuetext", stops.texts.threshold[at]);
  };
  slider.addEventListener("input", show);
  reset.addEventListener("click", () => {
    slider.value = slider.defaultValue;
    show();
  });
  slider.disabled = reset.disabled = false;
  show();
}
