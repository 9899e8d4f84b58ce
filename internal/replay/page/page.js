"use strict";
// Recorded text reaches the document through text nodes only.

const PAGE_SIZE = 25;
const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");
const detailBlocks = [...document.querySelectorAll("script.details")];
const selects = ["provider", "rule", "client"].map(byId);

const entries = [];
let matches = [];
let first = 0;
let searches = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

async function unpack(block) {
  if (block.type === "application/json") return JSON.parse(block.textContent);
  const binary = atob(block.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

let unpacked = { block: -1 };
async function detailOf({ block, index }) {
  if (unpacked.block !== block) unpacked = { block, details: unpack(detailBlocks[block]) };
  return (await unpacked.details)[index];
}

// marked highlights the words in which a line differs from the one beside it.
function marked(text, other) {
  const split = (line) => line.match(/[\p{L}\p{N}_]+|[^]/gu) ?? [];
  const [words, others] = [split(text), split(other)];
  const most = Math.min(words.length, others.length);
  let head = 0;
  let tail = 0;
  while (head < most && words[head] === others[head]) head++;
  while (head + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const start = words.slice(0, head).join("");
  if (!start.includes(":")) return [text];
  const end = words.length - tail;
  return [start, element("mark", "", words.slice(head, end).join("")), words.slice(end).join("")];
}

function cell(side, row, beside) {
  if (!row) return element("div", `${side} absent`);
  const [op, text, before, after] = row;
  const className = `${side} ${{ "-": "removed", "+": "added" }[op] ?? ""}`;
  const path = side === "before" ? before : after;
  if (path) return element("div", `${className} turn`, element("span", "", path), text);
  const line = element("div", className, ...(beside ? marked(text, beside[1]) : [text]));
  line.style.setProperty("--hang", `${text.search(/[^ -]|$/) + 2}ch`);
  return line;
}

function beforeAndAfter(rows) {
  const grid = element("div", "diff", element("div", "before side", "Before"), element("div", "after side", "After"));
  for (let i = 0; i < rows.length; ) {
    const removed = [];
    const added = [];
    while (rows[i]?.[0] === "-") removed.push(rows[i++]);
    while (rows[i]?.[0] === "+") added.push(rows[i++]);
    for (let k = 0; k < Math.max(removed.length, added.length); k++) {
      grid.append(cell("before", removed[k], added[k]), cell("after", added[k], removed[k]));
    }
    if (removed.length + added.length > 0) continue;
    const row = rows[i++];
    if (row[0] === "~") grid.append(element("div", "omitted", `⋯ ${row[1]} ⋯`));
    else grid.append(cell("before", row), cell("after", row));
  }
  return grid;
}

async function fill(card, entry) {
  const { findings, moreFindings, rows } = await detailOf(entry);
  const list = element("ul", "findings");
  for (const { rule, path, message } of findings) {
    list.append(element("li", "", element("code", "", path), message, element("span", "quiet", ` (${rule})`)));
  }
  if (moreFindings) list.append(element("li", "quiet", `and ${number(moreFindings)} more`));
  card.append(list, beforeAndAfter(rows ?? []));
}

function card(entry, position) {
  const facts = [entry.provider, entry.model, entry.client, entry.status && `status ${entry.status}`].filter(Boolean);
  const rules = Object.entries(entry.rules).map(([rule, n]) => element("span", "", n > 1 ? `${rule} × ${number(n)}` : rule));
  const summary = element("summary", "", element("span", "place", entry.place));
  summary.append(element("span", "quiet", facts.join(" · ")), element("span", "rules", ...rules));
  const details = element("details", "", summary);
  details.addEventListener("toggle", () => fill(details, entry), { once: true });
  details.open = position < 3;
  return details;
}

function show(from) {
  first = from;
  const page = matches.slice(first, first + PAGE_SIZE);
  byId("list").replaceChildren(...page.map(card));
  byId("count").textContent = page.length ? `${number(first + 1)}–${number(first + page.length)} of ${number(matches.length)}` : "No match";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matches.length;
}

async function contains(entry, text) {
  const has = (value) => value?.toLowerCase().includes(text);
  if ([entry.place, entry.provider, entry.model, entry.client, entry.status, ...Object.keys(entry.rules)].some(has)) return true;
  const { findings, rows } = await detailOf(entry);
  return findings.some((finding) => has(finding.path) || has(finding.message)) || rows?.some((row) => has(row[1]));
}

async function filter() {
  const search = ++searches;
  const [provider, rule, client] = selects.map((select) => select.value);
  const text = byId("search").value.trim().toLowerCase();
  let found = entries.filter((e) => (!provider || e.provider === provider) && (!rule || e.rules[rule]) && (!client || e.client === client));
  if (text) {
    const candidates = found;
    found = [];
    for (const [i, entry] of candidates.entries()) {
      if (i % 2000 === 1999) {
        byId("count").textContent = `Searching… ${Math.floor((100 * i) / candidates.length)}%`;
        await new Promise((resume) => setTimeout(resume));
      }
      if (await contains(entry, text)) found.push(entry);
      if (search !== searches) return;
    }
  }
  matches = found;
  show(0);
}

function turnPage(by) {
  show(first + by * PAGE_SIZE);
  if (byId("changes").getBoundingClientRect().top < 0) byId("changes").scrollIntoView();
}

async function start() {
  const blocks = await Promise.all([...document.querySelectorAll("script.entries")].map(unpack));
  const [providers, rules, clients] = selects.map(() => new Set());
  blocks.forEach((list, block) =>
    list.forEach((entry, index) => {
      entries.push(Object.assign(entry, { block, index }));
      providers.add(entry.provider);
      for (const rule in entry.rules) rules.add(rule);
      if (entry.client && clients.size < 1000) clients.add(entry.client);
    }),
  );
  [providers, rules, clients].forEach((values, i) => {
    selects[i].append(...[...values].sort().map((value) => new Option(value, value)));
    selects[i].hidden = values.size === 0;
    selects[i].addEventListener("change", filter);
  });
  byId("search").addEventListener("input", filter);
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  for (const button of document.querySelectorAll(".overview button")) {
    button.addEventListener("click", async () => {
      for (const select of selects) select.value = button.dataset[select.id] ?? "";
      byId("search").value = "";
      await filter();
      byId("changes").scrollIntoView({ behavior: "smooth" });
    });
  }
  await filter();
}

start().catch((error) => (byId("count").textContent = `The list could not be loaded: ${error.message}`));
