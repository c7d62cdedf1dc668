// Headings become buttons only here, so a frame that forbids scripts shows plain tables.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const compare = heading.classList.contains("number")
    ? (a, b) => ("value" in b.dataset) - ("value" in a.dataset) || sign * (a.dataset.value - b.dataset.value)
    : (a, b) => sign * collator.compare(a.textContent, b.textContent);
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

for (const heading of document.querySelectorAll("th")) {
  if (heading.closest("table").tBodies[0].rows.length < 3) continue;
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}

// MLflow shows the page from a blob in a sandboxed frame, where a link to a fragment may not be followed.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
