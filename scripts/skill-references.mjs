// The bundled skill's references, made from docs/ and rules/. Once installed they have only one another to link to.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

export const REFERENCES = "skills/autoloop/references";

const EXAMPLES = "example-rules.md";

/** The text of each reference, by its file name. */
export function skillReferences(root) {
  const filesIn = (folder, pattern) =>
    readdirSync(join(root, folder))
      .filter((name) => pattern.test(name))
      .toSorted()
      .map((name) => [name, readFileSync(join(root, folder, name), "utf8")]);
  const [docs, examples] = [filesIn("docs", /\.md$/), filesIn("rules", /(?<!\.schema)\.json$/)];
  const targets = new Map([
    ...docs.map(([name]) => [`docs/${name}`, name]),
    ...examples.map(([name]) => [`rules/${name}`, EXAMPLES]),
    ["rules", EXAMPLES],
  ]);
  const pages = [...docs.map(([name, text]) => [name, relinked(text, targets)]), [EXAMPLES, examplesPage(examples)]];
  const notice = "<!-- Made by `npm run generate` in autoloop's repository. Change its source, not this file. -->";
  return new Map([...pages, ["index.md", indexPage(pages)]].map(([name, text]) => [name, `${notice}\n\n${text}`]));
}

/** Images go, and a link to what is not installed becomes text. Code is matched only to be passed over. */
function relinked(page, targets) {
  const codeOrLink = /^ *```[^]*?^ *```|`[^`\n]*`|(!?)\[((?:`[^`\n]*`|[^\]`\n])*)\]\(([^)#\s]*)(#[^)\s]*)?\)(\n\n)?/gm;
  return page.replaceAll(codeOrLink, (whole, image, label, path, anchor = "", gap = "", at) => {
    if (image) return at === 0 || page[at - 1] === "\n" ? "" : gap;
    if (!path || /^[a-z]+:/.test(path)) return whole;
    const file = posix.join("docs", path).replace(/\/$/, "");
    if (targets.has(file)) return `[${label}](${targets.get(file)}${anchor})${gap}`;
    return `${label} (${label.includes(file) ? "" : `\`${file}\` `}in autoloop's repository)${gap}`;
  });
}

function examplesPage(examples) {
  const sections = examples.map(([name, text]) => `## ${name.replace(".json", "")}\n\n\`\`\`json\n${text}\`\`\`\n`);
  return ["# Example rules\n", ...sections].join("\n");
}

function indexPage(pages) {
  const lines = pages.map(([name, text]) => {
    const prose = text.replaceAll(/^```[^]*?^```/gm, "");
    const [title = name, ...sections] = Array.from(prose.matchAll(/^##? (.*)$/gm), ([, heading]) => heading);
    return `- [${title}](${name})${sections.length > 0 ? `: ${sections.join("; ")}` : ""}`;
  });
  return `# References\n\n${lines.join("\n")}\n`;
}
