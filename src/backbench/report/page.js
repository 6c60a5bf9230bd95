// Draws the charts, fills the table of runs, and opens whatever a link points into.

const PAGE = 25;
const find = (selector) => document.querySelector(selector);
const add = (parent, tag, properties) => Object.assign(parent.appendChild(document.createElement(tag)), properties);

async function unpack(selector) {
  const bytes = Uint8Array.from(atob(find(selector).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const specs = await unpack("#packed-specs");
const traces = unpack("#packed-traces").then(({ columns, data }) => {
  const byInstance = new Map();
  for (const row of data) {
    if (!byInstance.has(row[0])) byInstance.set(row[0], []);
    byInstance.get(row[0]).push(Object.fromEntries(columns.map((name, column) => [name, row[column]])));
  }
  return byInstance;
});

async function drawChart(figure) {
  const name = figure.dataset.chart;
  const { usermeta, ...spec } = specs[name];
  const [holder, controls] = [add(figure, "div"), add(figure, "figcaption")];
  let drawn;
  async function draw(changes) {
    drawn?.finalize();
    drawn = await vegaEmbed(holder, { ...spec, ...changes }, { renderer: "svg", actions: false });
  }
  await draw({});
  if (usermeta) {
    const points = await traces;
    const picker = add(controls, "select", { ariaLabel: "The instance to show" });
    add(picker, "option", { textContent: usermeta.prompt });
    usermeta.instances.forEach((instance, at) => {
      const disabled = !points.has(instance);
      add(picker, "option", { textContent: usermeta.labels[at] + (disabled ? " (see improvements.csv)" : ""), disabled });
    });
    picker.onchange = () => {
      const at = picker.selectedIndex - 1;
      const title = { text: usermeta.labels[at], subtitle: usermeta.subtitle };
      draw(at < 0 ? {} : { title, encoding: usermeta.encoding, data: { values: points.get(usermeta.instances[at]) } });
    };
  }
  for (const type of ["svg", "png"]) {
    add(controls, "button", { textContent: `Save ${type.toUpperCase()}` }).onclick = async () => {
      const href = await drawn.view.toImageURL(type, type === "png" ? 2 : 1);
      Object.assign(document.createElement("a"), { href, download: `${name}.${type}` }).click();
    };
  }
}

// Draw the unfolded charts one at a time, nearest the viewport first, so that the page stays responsive.
async function drawCharts() {
  const distance = (figure) => Math.abs(figure.getBoundingClientRect().top);
  const isWaiting = (figure) => !figure.firstChild && !figure.closest("details:not([open])");
  for (let waiting; (waiting = [...document.querySelectorAll("figure")].filter(isWaiting)).length; ) {
    await drawChart(waiting.sort((a, b) => distance(a) - distance(b))[0]);
    await new Promise((resume) => setTimeout(resume));
  }
}

const collator = new Intl.Collator("en", { numeric: true });
const isNumber = (value) => /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(value);
const isBlank = (value) => (value ?? "") === "";

// In either direction, numbers come first, also if they are text, then words, and blanks last.
// The collator orders numbers that are too long for a float.
function order(a, b, direction) {
  const byKind = isBlank(a) - isBlank(b) || isNumber(b) - isNumber(a);
  return byKind || direction * ((isNumber(a) && a - b) || collator.compare(a ?? "", b ?? ""));
}

const plain = (value) => String(value ?? "").toLowerCase().replaceAll("time-out", "timeout");

// Return a function that keeps the rows which match the text of the filter.
function filterOf({ columns, data }) {
  const at = (name) => columns.map(plain).indexOf(name);
  const [instance, solver, size] = ["instance", "solver", "size"].map(at);
  // A word that is a solver's whole name means that solver alone, so that "sat" does not find "cpsat".
  const columnOf = new Map();
  for (const column of ["verdict", "status", "solver"].map(at)) {
    for (const value of new Set(data.map((row) => row[column]))) columnOf.set(plain(value), column);
  }
  // The table has the short labels of a grid, and the full ones find them too.
  const shortLabels = new Map(Object.entries(JSON.parse(find("#runs").dataset.labels)).map((pair) => pair.map(plain)));
  const shortened = (word) => shortLabels.get(word) ?? word;

  function columnAndValue(word) {
    if (columnOf.has(shortened(word))) return [columnOf.get(shortened(word)), shortened(word)];
    const [, name, value] = word.match(/^(\w+)=(.*)/) ?? [];
    return [at(name), name === "solver" ? shortened(value) : value];
  }

  function mentions(row, word) {
    if (!isNumber(word)) return row.some((cell) => typeof cell === "string" && plain(cell).includes(word));
    const numbers = `${row[instance]} ${row[solver]}`.match(/\d+(\.\d+)?/g) ?? [];
    return plain(row[size]) === word || numbers.includes(word);
  }

  return (text) => {
    const whole = plain(text).trim();
    const words = columnOf.has(whole) ? [whole] : (whole.match(/(?:"[^"]*"|\S)+/g) ?? []);
    const [tests, allowed] = [[], new Map()];
    for (const word of words.map((word) => word.replaceAll('"', "")).filter(Boolean)) {
      const [column, value] = columnAndValue(word);
      if (column < 0) tests.push((row) => mentions(row, word));
      else allowed.set(column, [...(allowed.get(column) ?? []), value]);
    }
    for (const [column, values] of allowed) tests.push((row) => values.includes(plain(row[column])));
    return data.filter((row) => tests.every((test) => test(row)));
  };
}

function showRuns({ columns, data }) {
  const [status, verdict, gap] = ["status", "verdict", "gap"].map((name) => columns.indexOf(name));
  const shown = columns.slice(0, -1); // the last, the detail, gets a line of its own
  const matching = filterOf({ columns, data });
  const count = (number) => Number(number).toLocaleString("en");
  let rows = data;
  let first = 0;

  function drawRow(body, row) {
    const line = body.insertRow();
    line.classList.toggle("failed", row[status] === "crashed" || ["wrong", "disputed"].includes(row[verdict]));
    shown.forEach((name, column) => {
      const value = row[column];
      const textContent = column === gap && value !== null ? `${Number((100 * value).toPrecision(3))}%` : (value ?? "");
      add(line, "td", { textContent, className: isNumber(value) ? "number" : name === "solver" ? "solver" : "" });
    });
    if (row.at(-1)) {
      const evidence = add(body, "tr", { className: `evidence ${line.className}` });
      add(add(evidence, "td", { colSpan: shown.length }), "div", { textContent: row.at(-1) });
    }
  }

  function draw() {
    const body = find("#runs tbody");
    body.replaceChildren();
    for (const row of rows.slice(first, first + PAGE)) drawRow(body, row);
    const [last, total] = [Math.min(first + PAGE, rows.length), find("#runs").dataset.total];
    const range = rows.length ? `${count(first + 1)} to ${count(last)} of ${count(rows.length)}` : "No run matches.";
    find("#shown").textContent = range + (data.length < total ? ` (runs.csv has all ${count(total)})` : "");
    find("#filter-help").hidden = rows.length > 0;
    // A button that is really disabled would lose the keyboard's focus.
    find("#previous").ariaDisabled = first === 0;
    find("#next").ariaDisabled = last === rows.length;
  }

  function turn(step) {
    if (first + step < 0 || first + step >= rows.length) return;
    first += step;
    draw();
  }

  function filter() {
    rows = matching(find("#runs input").value);
    first = 0;
    draw();
  }

  const headings = find("#runs thead").insertRow();
  shown.forEach((name, column) => {
    const isNumeric = data.some((row) => isNumber(row[column]));
    const heading = add(headings, "th", { scope: "col", className: isNumeric ? "number" : "" });
    add(heading, "button", { textContent: name });
    heading.onclick = () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings.children) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      data.sort((a, b) => order(a[column], b[column], direction));
      filter();
    };
  });
  find("#runs input").oninput = filter;
  find("#previous").onclick = () => turn(-PAGE);
  find("#next").onclick = () => turn(PAGE);
  addEventListener("pageshow", filter); // after Back, the browser may have put the text back
  filter();
}

// Unfold what a link points to, with all that it is folded into.
function unfold(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  for (let part = target; part; part = part.parentElement) if (part.matches("details")) part.open = true;
  target?.scrollIntoView();
}

// A table that is wider than the screen can be reached with Tab, and then scrolled with the arrow keys.
const overflows = new ResizeObserver((changes) => {
  for (const box of changes.map(({ target }) => target.closest(".scroll"))) {
    if (box.scrollWidth > box.clientWidth) Object.assign(box, { tabIndex: 0, role: "group", ariaLabel: "A wide table" });
    else for (const name of ["tabindex", "role", "aria-label"]) box.removeAttribute(name);
  }
});

for (const element of document.querySelectorAll(".scroll, .scroll table")) overflows.observe(element);
for (const link of document.querySelectorAll("a[href^='#']")) link.onclick = () => unfold(link.hash);
addEventListener("hashchange", () => unfold(location.hash));
addEventListener("toggle", drawCharts, true);
unfold(location.hash);
await Promise.all([drawCharts(), unpack("#packed-runs").then(showRuns)]);
document.body.dataset.ready = "yes";
