
// The list of findings. Rows stay arrays, laid out as in data.rs, until they come into view.

const [TRACE, POSITION, CAUSE, TEXTS] = [0, 1, 6, 7];

/** Each takes findings with the most telling first. */
const ORDERS = {
  telling: (list) => list,
  log: (list) => list.sort((a, b) => a[TRACE] - b[TRACE] || a[POSITION] - b[POSITION]),
  varied(list) {
    const [turns, taken] = [[], []];
    for (const finding of list) {
      const turn = (taken[finding[CAUSE]] = (taken[finding[CAUSE]] ?? -1) + 1);
      (turns[turn] ??= []).push(finding);
    }
    return turns.flatMap((turn) => turn.sort((a, b) => a[CAUSE] - b[CAUSE]));
  },
};

function setUpFindings(section) {
  const flagged = data.traces.map(() => []);
  for (const [trace, position, atEnd] of data.findings) if (!atEnd) flagged[trace].push(position);

  function decode([index, position, atEnd, trigger, line, also, , texts]) {
    const [name, length, loopStart, stretches] = data.traces[index];
    const [kind, rule, text, formula, expected, seen, evidence, file, time, sequel] = texts.map((text) => data.texts[text]);
    const trace = { name: data.texts[name], length, loopStart, stretches, flagged: flagged[index] };
    return { trace, position, atEnd, trigger, line, also, kind, rule, text, formula, expected, seen, evidence, file, time, sequel };
  }

  function detail(finding) {
    const { also, formula, evidence } = finding;
    const others = also > 0 ? `; ${grouped(also)} other ${also === 1 ? "check" : "checks"} also failed` : "";
    const facts = [
      ["Evidence", evidence && sentence(evidence)],
      ["Where", [finding.file, `line ${finding.line}`, finding.time && `at ${finding.time}`].filter(Boolean).join(", ")],
      ["Check", [finding.rule + others, formula && html("code", { tabindex: 0 }, formula)]],
    ];
    const shown = facts.filter(([, value]) => value);
    const list = html("dl", { class: "facts" }, shown.flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]));
    return html("div", { class: "detail" }, timeline(finding), list);
  }

  function row(encoded) {
    const finding = decode(encoded);
    const { trace, file } = finding;
    const step = finding.atEnd ? "at its end" : `step ${grouped(finding.position)}`;
    const where = trace.name === file ? [html("b", {}, step)] : ["case ", html("b", {}, trace.name), ", ", html("span", { style: "white-space: nowrap" }, step)];
    const node = html("details", { class: "finding" },
      html("summary", {},
        html("span", { class: "where" }, where),
        html("span", { class: "sentence" },
          sentence(finding.text),
          html("span", { class: "outcome" },
            html("i", {}, "Expected "), sentence(finding.expected), html("i", {}, " · Seen "), sentence(finding.seen),
            finding.sequel && sentence(`; ${finding.sequel}`))),
        html("span", { class: "kind" }, finding.kind)));
    node.addEventListener("toggle", () => node.append(detail(finding)), { once: true });
    return node;
  }

  const [search, order] = [section.querySelector("input"), section.querySelector("select")];
  const causes = [...section.querySelectorAll(".causes button")];
  const show = pagedList(section, "finding", row);
  let lowerCase;

  function update() {
    const cause = causes.find((cause) => cause.ariaPressed === "true")?.dataset.cause;
    let list = data.findings.filter((finding) => cause === undefined || finding[CAUSE] === Number(cause));
    for (const word of searchWords(search)) {
      lowerCase ??= data.texts.map((text) => text.toLowerCase());
      const matches = lowerCase.map((text) => text.includes(word));
      // The evidence, the file and the time would match nearly any short number.
      list = list.filter((finding) =>
        matches[data.traces[finding[TRACE]][0]] || finding[TEXTS].some((text, at) => at < 6 && matches[text]));
    }
    show(ORDERS[order.value](list));
  }
  search.addEventListener("input", update);
  order.addEventListener("change", update);
  for (const cause of causes) {
    const text = cause.querySelector(".sentence");
    text.replaceChildren(...sentence(text.textContent));
    cause.addEventListener("click", () => {
      for (const other of causes) other.ariaPressed = other === cause && other.ariaPressed !== "true";
      update();
    });
  }
  update();
  section.querySelector("details").open = true;
}

if (data.findings.length > 0) setUpFindings(document.getElementById("findings"));
