const PAGE = 25;
const find = (selector) => document.querySelector(selector);

// Draw the charts one at a time, nearest the viewport first, so that the page stays responsive.
async function drawCharts() {
  const specs = JSON.parse(find("#specs").textContent);
  const waiting = [...document.querySelectorAll("figure")];
  const distance = (figure) => Math.abs(figure.getBoundingClientRect().top);
  while (waiting.length) {
    const figure = waiting.sort((a, b) => distance(a) - distance(b)).shift();
    const name = figure.dataset.chart;
    const actions = { export: true, source: false, compiled: false, editor: false };
    await vegaEmbed(figure, specs[name], { renderer: "svg", actions, downloadFileName: name, scaleFactor: { png: 2 } });
    await new Promise((resume) => setTimeout(resume));
  }
}

async function unpackRuns() {
  const bytes = Uint8Array.from(atob(find("#packed-runs").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function showRuns({ columns, data }) {
  const collator = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (typeof a === "string" || typeof b === "string" ? collator.compare(a, b) : (a ?? -1) - (b ?? -1));
  const [status, verdict] = ["status", "verdict"].map((name) => columns.indexOf(name));
  let rows = data;
  let first = 0;

  function draw() {
    const body = find("#runs tbody");
    body.replaceChildren();
    for (const row of rows.slice(first, first + PAGE)) {
      const line = body.insertRow();
      line.classList.toggle("failed", row[status] === "crashed" || ["wrong", "disputed"].includes(row[verdict]));
      for (const value of row) {
        Object.assign(line.insertCell(), { textContent: value ?? "", className: typeof value === "number" ? "number" : "" });
      }
    }
    const last = Math.min(first + PAGE, rows.length);
    const part = data.length < find("#runs").dataset.total ? ` (runs.csv has all ${find("#runs").dataset.total})` : "";
    find("#shown").textContent = `${Math.min(first + 1, last)} to ${last} of ${rows.length}${part}`;
    find("#previous").disabled = first === 0;
    find("#next").disabled = last === rows.length;
  }

  function filter() {
    const words = find("#runs input").value.toLowerCase().split(/\s+/).filter(Boolean);
    rows = data.filter((row) => words.every((word) => row.join(" ").toLowerCase().includes(word)));
    first = 0;
    draw();
  }

  const headings = find("#runs thead").insertRow();
  columns.forEach((name, column) => {
    const heading = headings.appendChild(document.createElement("th"));
    heading.appendChild(document.createElement("button")).textContent = name;
    heading.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings.children) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      data.sort((a, b) => sign * order(a[column], b[column]));
      filter();
    };
  });
  find("#runs input").oninput = filter;
  find("#previous").onclick = () => { first -= PAGE; draw(); };
  find("#next").onclick = () => { first += PAGE; draw(); };
  draw();
}

await Promise.all([drawCharts(), unpackRuns().then(showRuns)]);
document.body.dataset.ready = "yes";
