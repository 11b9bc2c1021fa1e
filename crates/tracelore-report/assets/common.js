// The files of this folder are joined into one module. None of them parses text as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const names = new Set(data.names.map((name) => data.texts[name]));

const grouped = (count) => count.toLocaleString("en");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A sentence as nodes, in which the quoted names of events stand out. */
function sentence(text) {
  const pieces = text.split('"');
  const nodes = [pieces[0]];
  for (let at = 1; at < pieces.length; at++) {
    // A name may itself hold a quote, and then stays as it is.
    const isName = names.has(pieces[at]) && /^($|[\s.,;:)])/.test(pieces[at + 1] ?? "open");
    if (isName) nodes.push(html("span", { class: "name" }, pieces[at]), pieces[++at]);
    else nodes.push(`"${pieces[at]}`);
  }
  return nodes;
}

/** The words of a search box. An item matches if each is somewhere in it. */
const searchWords = (input) => input.value.toLowerCase().split(/\s+/).filter(Boolean);

/** Runs a section's pager, and gives the function that shows a list from its first page. */
function pagedList(section, noun, row) {
  const [rows, status, previous, next] = [".rows", ".pager span", ".pager .previous", ".pager .next"].map(
    (selector) => section.querySelector(selector),
  );
  const pageSize = Number(rows.dataset.page);
  let items = [];
  let start = 0;
  function show() {
    const page = items.slice(start, start + pageSize);
    rows.replaceChildren(...page.map(row));
    const range = items.length > pageSize ? `${grouped(start + 1)} to ${grouped(start + page.length)} of ` : "";
    status.textContent = `${range}${grouped(items.length)} ${noun}${items.length === 1 ? "" : "s"}`;
    previous.hidden = next.hidden = items.length <= pageSize;
    // A disabled button would lose the keyboard's focus.
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = start + pageSize >= items.length;
  }
  for (const [button, pages] of [[previous, -1], [next, 1]]) {
    button.addEventListener("click", () => {
      if (button.ariaDisabled === "true") return;
      start += pages * pageSize;
      show();
      rows.scrollIntoView({ block: "nearest" });
    });
  }
  return (list) => {
    [items, start] = [list, 0];
    show();
  };
}
