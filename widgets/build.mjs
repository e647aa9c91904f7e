// Builds armlab/ui/static. With --check, writes nothing and fails if that folder is stale.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const folder = "../armlab/ui/static";

const { outputFiles, metafile } = await build({
  entryPoints: { armlab: "src/index.tsx", loader: "src/loader.ts" },
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  define: { "process.env.NODE_ENV": '"production"' },
  metafile: true,
  write: false,
});

/** The licence of every package that has code in the bundle. */
function notices() {
  const roots = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  const sections = [...new Set(roots)].sort().map((root) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const file = readdirSync(root).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? readFileSync(join(root, file), "utf8").trim() : `Licence: ${license}`;
    return `${name} ${version}\n\n${text}\n`;
  });
  const heading = "armlab.js and armlab.css contain code from these packages.\n";
  return [heading, ...sections].join(`\n${"-".repeat(80)}\n`);
}

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
files.set("THIRD_PARTY_NOTICES.txt", notices());

for (const [name, text] of files) {
  const path = join(folder, name);
  if (!process.argv.includes("--check")) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`armlab/ui/static/${name} is stale: run make widgets and commit the result`);
    process.exitCode = 1;
  }
}
