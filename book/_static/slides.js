// Moves through a slide deck with the keys that a presenter's remote control sends.
const SLIDE_STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };

document.addEventListener("keydown", (event) => {
  const step = SLIDE_STEPS[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const slides = [...document.querySelectorAll("section")];
  const index = slides.findLastIndex((slide) => slide.getBoundingClientRect().top < innerHeight / 2);
  slides[index + step]?.scrollIntoView();
});
