export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".part");
  root.innerHTML = data.markup; // escaped by its template
  root.onclick = (event) => {
    const link = event.target.closest("[data-entity]");
    if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      setTriggerValue("entity", link.dataset.entity);
    }
  };
  const svg = root.querySelector("svg");
  if (!svg) return;
  const view = svg.viewBox.baseVal;
  svg.onpointermove = (event) => {
    const scale = (event.buttons === 1) * view.width / svg.clientWidth;
    view.x -= event.movementX * scale;
    view.y -= event.movementY * scale;
  };
  svg.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const growth = event.deltaY > 0 ? 0.1 : -0.1;
    view.x -= view.width * growth / 2;
    view.y -= view.height * growth / 2;
    view.width *= 1 + growth;
    view.height *= 1 + growth;
  };
}
