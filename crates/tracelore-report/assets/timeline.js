
// A trace as a timeline: a lane for each event or proposition, and a dot for each step.

const WIDTH = 1080;
const LANE = 22;
const MAX_LANES = 12;
const STEPS_IN_VIEW = 36;
const LONGEST_WHOLE = 64;
const MAX_LABEL = 32;

/** Delays count from a step that the reader picks, so they are written here, in the report's units. */
function delayText(ticks) {
  const delay = ticks / data.ticksPerUnit;
  const [size, unit] = data.units.find(([size]) => delay >= size) ?? [1, ""];
  const digits = { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision", useGrouping: false };
  return `${(delay / size).toLocaleString("en", digits)} ${unit}`.trim();
}

/** The steps that the page holds of a trace, from one position to another. */
function stepsOf(trace, from, to) {
  const steps = [];
  for (const [first, letters, gaps] of trace.stretches) {
    if (first >= to || first + letters.length < from) continue;
    let ticks = 0;
    for (let at = 0; at < letters.length && first + at < to; at++) {
      ticks += gaps[at] ?? 0;
      if (first + at + 1 < from) continue;
      const names = data.letters[letters[at]].map((name) => data.texts[name]);
      steps.push({ position: first + at + 1, names, ticks, gap: at > 0 ? gaps[at] : undefined });
    }
  }
  return steps;
}

const isSpot = (step, finding) => step.position === finding.position && !finding.atEnd;

/** The lanes: first for what the finding mentions, even if it never happens, then for what is nearest. */
function lanesOf(steps, finding) {
  const quoted = [finding.expected, finding.seen, finding.text].flatMap(sentence).filter((node) => node.nodeType);
  const marked = steps.filter((step) => step.position === finding.trigger || isSpot(step, finding));
  // Sentences quote events, but only those propositions that need it.
  const key = new Set([
    ...(data.boolean
      ? finding.formula.split(/[^\w.]+/).filter((word) => names.has(word))
      : marked.flatMap((step) => step.names)),
    ...quoted.map((node) => node.textContent),
  ]);
  const present = steps.flatMap((step) => step.names);
  const distance = (step) => Math.abs(step.position - finding.position);
  const nearest = steps.toSorted((a, b) => distance(a) - distance(b)).flatMap((step) => step.names);
  const kept = new Set([...new Set([...[...key].slice(0, MAX_LANES - 3), ...nearest])].slice(0, MAX_LANES));
  const lanes = [...new Set([...present, ...kept])].filter((name) => kept.has(name));
  if (data.boolean) lanes.sort();
  return { lanes, key, hasOthers: present.some((name) => !kept.has(name)) };
}

function drawSteps(steps, finding, toScale) {
  const { trace } = finding;
  const { lanes, key, hasOthers } = lanesOf(steps, finding);
  const shortened = (name) =>
    name.length > MAX_LABEL ? `${name.slice(0, MAX_LABEL / 2)}…${name.slice(1 - MAX_LABEL / 2)}` : name;
  const labels = [...lanes.map(shortened), ...(hasOthers ? ["(others)"] : [])];
  const left = 16 + 7.2 * Math.max(6, ...labels.map((label) => label.length));
  const hasUpperRow = trace.loopStart !== null || (finding.trigger > 0 && (finding.atEnd || finding.trigger !== finding.position));
  const [top, right] = [hasUpperRow ? 46 : 25, WIDTH - 8];
  const bottom = top + LANE * Math.max(labels.length, 1);
  const y = (name) => top + LANE * ((lanes.includes(name) ? lanes.indexOf(name) : lanes.length) + 0.5);

  // The end of the trace takes a column of its own.
  const showsEnd = (steps.at(-1)?.position ?? 0) === trace.length && finding.atEnd;
  const [first, last] = [left + 50, right - (showsEnd ? 120 : 60)];
  const duration = steps.length ? steps.at(-1).ticks - steps[0].ticks : 0;
  steps.forEach((step, column) => {
    const share = toScale && duration ? (step.ticks - steps[0].ticks) / duration : column / (steps.length - 1 || 1);
    step.x = first + share * (last - first);
  });
  const xOf = (position) => steps.find((step) => step.position === position)?.x;
  const spot = finding.atEnd ? (showsEnd ? right - 60 : undefined) : xOf(finding.position);
  const trigger = xOf(finding.trigger) === spot ? undefined : xOf(finding.trigger);

  const mark = (x, tone, text, row) => {
    if (x === undefined) return null;
    const [width, y] = [22 + 7 * text.length, top - 44 + 21 * row];
    const centre = Math.min(x, WIDTH - width / 2);
    return svg("g", { class: `mark ${tone}` },
      svg("line", { x1: x, x2: x, y1: y + 18, y2: bottom }),
      svg("rect", { x: centre - width / 2, y, width, height: 19, rx: 9.5 }),
      svg("text", { x: centre, y: y + 13.5 }, text));
  };
  const dots = (step) => {
    let role = "";
    if (isSpot(step, finding)) role = "spot";
    else if (step.position === finding.trigger) role = "trigger";
    else if (trace.flagged.includes(step.position)) role = "other";
    const r = role === "spot" || role === "trigger" ? 7 : 4.5;
    const wait = step.gap === undefined ? "" : `, ${delayText(step.gap)} after the step before`;
    const note = role === "other" ? " (another finding)" : "";
    return step.names.map((name) =>
      svg("circle", { class: role || (key.has(name) ? "key" : ""), cx: step.x, cy: y(name), r },
        svg("title", {}, `step ${grouped(step.position)}: ${name}${wait}${note}`)));
  };

  // Times count from the finding, so that they stay telling far into a long trace.
  const origin = steps.find((step) => step.position === finding.position) ?? steps[0];
  const relative = (ticks) => (ticks < 0 ? "−" : ticks > 0 ? "+" : "") + delayText(Math.abs(ticks));
  const ticked = [];
  for (const step of [origin, steps.find((step) => step.x === trigger), ...steps]) {
    if (step && ticked.every((other) => Math.abs(other.x - step.x) > 64)) ticked.push(step);
  }
  const isTimed = data.ticksPerUnit !== null;
  const tick = (x, row, text, align = "") => svg("text", { class: `tick ${align}`, x, y: bottom + 16 + 15 * row }, text);
  const height = bottom + (isTimed ? 37 : 22);
  const path = steps.map((step, at) =>
    `${steps[at - 1]?.position === step.position - 1 ? "L" : "M"}${step.x},${y(step.names[0])}`);
  const isCrowded = Math.abs(spot - trigger) < 130;

  return svg("svg", { role: "img", "aria-label": `Timeline of ${trace.name}`, viewBox: `0 0 ${WIDTH} ${height}`, style: `--width: ${WIDTH}px` },
    labels.flatMap((label, lane) => [
      lane % 2 === 0 && svg("rect", { class: "lane", x: 0, y: top + LANE * lane, width: right, height: LANE, rx: 4 }),
      svg("text", { class: key.has(lanes[lane]) ? "end key" : "end quiet", x: left - 8, y: top + LANE * lane + 15 },
        label, label !== (lanes[lane] ?? label) && svg("title", {}, lanes[lane])),
    ]),
    trigger < spot && svg("rect", { class: "owed", x: trigger, y: top, width: spot - trigger, height: bottom - top }),
    !data.boolean && steps.length > 0 && svg("path", { class: "path", d: path.join("") }),
    trace.loopStart !== null && mark(xOf(trace.loopStart + 1), "key", "loop starts", 0),
    mark(trigger, "trigger", "rule applies", isCrowded ? 0 : 1),
    mark(spot, "spot", finding.atEnd ? "✕ trace ends" : `✕ ${finding.kind}`, 1),
    steps.flatMap(dots),
    steps[1]?.position > steps[0]?.position + 1 && tick((steps[0].x + steps[1].x) / 2, -1.5, "⋯"),
    tick(left - 8, 0, "step", "end"),
    isTimed && tick(left - 8, 1, "time", "end"),
    ticked.flatMap((step) => [tick(step.x, 0, grouped(step.position)), isTimed && tick(step.x, 1, relative(step.ticks - origin.ticks))]));
}

/** All of a long trace as a strip, with its findings and the steps in view. */
function drawOverview({ flagged, length }, from, to) {
  const x = (position) => Math.round(2 + ((position - 1) / length) * (WIDTH - 14));
  const ticks = [...new Set(flagged.map(x))].map((x) => `M${x},6v10`).join("");
  return svg("svg", { class: "overview", role: "img", "aria-label": "Where in the trace its findings are", viewBox: `0 0 ${WIDTH} 22`, style: `--width: ${WIDTH}px` },
    svg("rect", { class: "lane", y: 6, width: WIDTH - 8, height: 10, rx: 3 }),
    svg("path", { d: ticks }),
    svg("rect", { class: "window", x: x(from) - 1, y: 1, width: Math.max(x(to) - x(from), 2) + 4, height: 20, rx: 2 }));
}

/** The steps around a finding, with controls to move along them and to space them by time. */
function timeline(finding) {
  const { trace, position, trigger } = finding;
  const [before, letters] = trace.stretches.findLast(([first]) => first < position) ?? [0, []];
  const [lowest, highest] = [before + 1, before + letters.length];
  const inView = trace.length <= LONGEST_WHOLE ? LONGEST_WHOLE : STEPS_IN_VIEW;
  const clamped = (from) => Math.max(lowest, Math.min(from, highest - inView + 1));
  let from = clamped(position - (STEPS_IN_VIEW * 2) / 3);

  const caption = html("span", {});
  const picture = html("div", { class: "scroll", tabindex: 0 });
  const toScale = html("input", { type: "checkbox" });
  const [earlier, later] = [["Earlier", -1], ["Later", 1]].map(([text, sign]) => {
    const button = html("button", { type: "button" }, text);
    button.hidden = letters.length <= inView;
    button.addEventListener("click", () => {
      from = clamped(from + (sign * STEPS_IN_VIEW) / 2);
      draw();
    });
    return button;
  });
  function draw() {
    const to = Math.min(highest, from + inView - 1);
    const far = trigger < from && position >= from && position <= to ? stepsOf(trace, trigger, trigger) : [];
    picture.replaceChildren(drawSteps([...far, ...stepsOf(trace, from, to)], finding, toScale.checked));
    const isWhole = to - from + 1 === trace.length;
    if (!isWhole) picture.append(drawOverview(trace, from, to));
    const range = `Steps ${grouped(from)} to ${grouped(to)} of ${grouped(trace.length)}${far.length ? ", and the trigger" : ""}`;
    caption.replaceChildren(isWhole ? "The whole trace." : `${range}. The strip is the whole trace.`);
    if (data.boolean) caption.append(" A dot means true.");
    if (picture.querySelector(".other")) caption.append(" Red rings are other findings.");
    [earlier.ariaDisabled, later.ariaDisabled] = [from === lowest, to === highest];
  }
  toScale.addEventListener("change", draw);
  draw();
  const scale = data.ticksPerUnit !== null && html("label", {}, toScale, "Space steps by time");
  return html("div", { class: "timeline" }, picture, html("div", { class: "tools" }, caption, scale, earlier, later));
}
