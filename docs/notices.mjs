// Prints docs/third-party.md from the two lock files. Run it with `./dev notices`.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const tree = ["tree", "--workspace", "--locked", "--target", "all", "--edges", "normal", "--prefix", "none", "--format", "{p}|{l}"];
const crates = execFileSync("cargo", tree, { encoding: "utf8", maxBuffer: 1 << 26 })
  .split("\n")
  .filter((line) => line && !line.startsWith("edda-"))
  .map((line) => [line.split(" ")[0], line.split("|")[1].replace(" (*)", "")]);
const packages = Object.entries(JSON.parse(readFileSync("ui/package-lock.json", "utf8")).packages)
  .filter(([path, { dev }]) => path && !dev)
  .map(([path, { license }]) => [path.split("node_modules/").pop(), license]);

function table(entries) {
  const byLicence = new Map();
  for (const [name, stated] of entries) {
    const plain = stated?.replace(/ ?\/ ?/g, " OR ") || "See its source";
    const licence = plain.includes("(") ? plain : plain.split(" OR ").sort().join(" OR ");
    byLicence.set(licence, (byLicence.get(licence) ?? new Set()).add(name));
  }
  const rows = [...byLicence].sort().map(([licence, names]) => `| ${licence} | ${[...names].sort().join(", ")} |`);
  return ["| Licence | Packages |", "|---|---|", ...rows].join("\n");
}

console.log(`# Third-party notices

Edda is under the [Apache License 2.0](../LICENSE), and is built from the work below. Each package's
source carries its full licence and copyright notice. \`./dev notices\` writes this page.

## Built in

| What | By | Licence |
|---|---|---|
| llama.cpp and ggml | The ggml authors | MIT |
| SQLite | Its authors | Public domain |
| SQLCipher | Zetetic LLC | BSD-3-Clause |
| mimalloc | Microsoft Corporation, Daan Leijen | MIT |
| The VADER sentiment lexicon | C. J. Hutto and Eric Gilbert | MIT |
| WordNet's synonyms | Princeton University | WordNet licence |
| The Inter typeface | The Inter Project Authors | SIL Open Font License 1.1 |

The method is from Ding et al., "EDDA: A Encoder-Decoder Data Augmentation Framework for Zero-Shot
Stance Detection" (2024). The starter's data is credited in its [model card](../models/README.md).
Downloaded models keep their own licences, which are in [the catalog](../models/catalog.toml).

## Rust crates, for all systems

${table(crates)}

## JavaScript packages

${table(packages)}`);
