// Shows the one frame that the slider is on.
{
  const slider = document.getElementById("predictor");
  const frames = [...document.querySelectorAll(".frames > section")];

  const show = () => {
    const shown = frames[slider.valueAsNumber];
    for (const frame of frames) frame.classList.toggle("away", frame !== shown);
    const name = shown.querySelector("h3").textContent;
    slider.nextElementSibling.textContent = name;
    slider.setAttribute("aria-valuetext", name);
  };

  if (frames.length > 1) {
    slider.parentElement.hidden = false;
    slider.addEventListener("input", show);
    addEventListener("pageshow", show);
    show();
  }
}
