// Shows the frames that Python writes, and reports the pointer and keys. See picture.py.

const REPORTED_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter"];

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Changes only what differs, so that focus, a drag and a loaded image all survive a new frame.
function patch(shown, wanted) {
  wanted.childNodes.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.append(node.cloneNode(true));
    else if (old.nodeName !== node.nodeName) old.replaceWith(node.cloneNode(true));
    else if (old.isEqualNode(node)) return;
    else if (node.nodeType !== Node.ELEMENT_NODE) old.nodeValue = node.nodeValue;
    else {
      for (const name of old.getAttributeNames()) {
        if (!node.hasAttribute(name)) old.removeAttribute(name);
      }
      for (const { name, value } of node.attributes) {
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      patch(old, node);
    }
  });
  while (shown.childNodes.length > wanted.childNodes.length) shown.lastChild.remove();
}

// JupyterLab takes plain keys as commands (d, d deletes the cell) unless their target is marked.
function keepKey(event) {
  if (!event.target.closest?.(".ff-explorer")) return;
  const runsCell = event.key === "Enter" && event.shiftKey;
  const isCommand = event.ctrlKey || event.metaKey || runsCell || event.key === "Escape";
  event.target.toggleAttribute("data-lm-suppress-shortcuts", !isCommand);
}

// Only the browser can tell a double click from two clicks. It presses some buttons once.
function dropRepeat(event) {
  if (event.detail > 1 && event.target.closest?.(".ff-single")) event.stopPropagation();
}

// ipywidgets gives a slider's handle no name, and reads its place in the list as its value.
function nameSliders(explorer) {
  for (const slider of explorer.querySelectorAll(".widget-slider")) {
    const handle = slider.querySelector(".noUi-handle, .ui-slider-handle");
    const [label, readout] = slider.querySelectorAll(".widget-label, .widget-readout");
    if (!handle || !readout || handle.hasAttribute("aria-labelledby")) continue;
    for (const part of [label, readout]) part.id ||= `ff-${Math.random().toString(36).slice(2)}`;
    handle.setAttribute("role", "slider");
    handle.setAttribute("aria-labelledby", label.id);
    handle.setAttribute("aria-describedby", readout.id);
  }
}

function watchSliders(el, signal) {
  if (signal.aborted) return;
  if (!el.isConnected) return void setTimeout(watchSliders, 100, el, signal);
  const explorer = el.closest(".ff-explorer");
  if (!explorer) return;
  const observer = new MutationObserver(() => nameSliders(explorer));
  observer.observe(explorer, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  nameSliders(explorer);
}

function reportInput(model, el, signal) {
  const on = (type, listener) => el.addEventListener(type, listener, { signal });
  const chartOf = (event) => event.target.closest("[data-name]");
  let count = 0;

  function locate(type, chart, { clientX, clientY, shiftKey }) {
    const { left, top, width, height } = chart.firstChild.getBoundingClientRect();
    const [across, up] = [(clientX - left) / width, 1 - (clientY - top) / height];
    return { type, name: chart.dataset.name, across, up, width, height, shift: shiftKey };
  }

  // ipywidgets keeps only the latest value of a trait while the kernel is busy, so no queue grows.
  function point(event) {
    const chart = chartOf(event);
    if (!chart) return;
    const type = chart.hasPointerCapture(event.pointerId) ? "drag" : "hover";
    if (type === "hover" && "drags" in chart.dataset) return;
    model.set("pointer", { ...locate(type, chart, event), count: ++count });
    model.save_changes();
  }

  on("pointermove", point);
  on("pointerdown", (event) => {
    const chart = chartOf(event);
    if (event.button !== 0 || !chart || !("drags" in chart.dataset)) return;
    chart.setPointerCapture(event.pointerId);
    point(event);
  });
  on("pointerout", (event) => {
    const chart = chartOf(event);
    if (!chart || chart.contains(event.relatedTarget) || "drags" in chart.dataset) return;
    model.set("pointer", { type: "leave", count: ++count });
    model.save_changes();
  });
  on("click", (event) => {
    const [chart, button] = [chartOf(event), event.target.closest("[data-action]")];
    if (button) model.send({ type: "action", ...button.dataset });
    else if (chart && !("drags" in chart.dataset)) model.send(locate("click", chart, event));
  });
  on("keydown", (event) => {
    const { key, shiftKey: shift, ctrlKey, metaKey } = event;
    const chart = chartOf(event);
    if (!chart || !REPORTED_KEYS.includes(key) || ctrlKey || metaKey) return;
    if (key === "Enter" && shift) return;
    event.preventDefault();
    model.send({ type: "key", name: chart.dataset.name, key, shift });
  });
}

export default () => {
  const views = new Set();
  const held = new Map(); // Frames, by the positions of the controls that they belong to.
  const movedAt = new Map(); // When each control last came to each position.
  let positions = [];
  let [clock, shownAt] = [0, 0];
  let latest, shown;

  // A frame from the kernel that answers an older move than the one on show is never shown.
  function choose() {
    const own = held.get(positions.map((read) => read()).join());
    const answeredAt = movedAt.get(latest.move) ?? clock;
    if (!own && answeredAt < shownAt) return;
    const next = own ?? latest.nodes;
    shownAt = own ? clock : answeredAt;
    if (next === shown) return;
    shown = next;
    for (const el of views) patch(el, shown);
  }

  function receive({ html, key, move, keep }) {
    for (const old of held.keys()) if (!keep.includes(old)) held.delete(old);
    latest = { move, nodes: parse(html) };
    held.set(key, latest.nodes);
    choose();
  }

  async function followControls(model, signal) {
    const named = model.get("controls");
    const controls = await Promise.all(named.map(([id]) => model.widget_manager.get_model(id)));
    positions = controls.map((control, place) => () => Number(control.get(named[place][1])));
    controls.forEach((control, place) => {
      const event = `change:${named[place][1]}`;
      const moved = () => {
        movedAt.set(`${place}:${positions[place]()}`, ++clock);
        choose();
      };
      control.on(event, moved);
      signal.addEventListener("abort", () => control.off(event, moved));
    });
    model.send({ type: "opened" });
  }

  async function copy(model, text) {
    try {
      await navigator.clipboard.writeText(text);
      model.send({ type: "copied" });
    } catch {
      model.send({ type: "not copied", text });
    }
  }

  return {
    initialize({ model }) {
      const life = new AbortController();
      addEventListener("keydown", keepKey, { capture: true });
      addEventListener("click", dropRepeat, { capture: true });
      receive(model.get("frame"));
      model.on("change:frame", () => receive(model.get("frame")));
      model.on("change:controls", () => followControls(model, life.signal));
      model.on("msg:custom", ({ type, key, text }) => {
        if (type === "copy") return void copy(model, text);
        held.set(key, parse(text));
        choose();
      });
      followControls(model, life.signal);
      return () => life.abort();
    },

    render({ model, el }) {
      const life = new AbortController();
      const style = document.createElement("style");
      const restyle = () => {
        style.textContent = model.get("live_style");
      };
      restyle();
      model.on("change:live_style", restyle);
      document.head.append(style);
      views.add(el);
      patch(el, shown);
      reportInput(model, el, life.signal);
      watchSliders(el, life.signal);
      return () => {
        life.abort();
        views.delete(el);
        style.remove();
      };
    },
  };
};
