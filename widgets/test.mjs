// Runs every src/**/*.test.ts with Node's own test runner, after esbuild has bundled it.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = mkdtempSync(join(tmpdir(), "armlab-widgets-"));
try {
  const { metafile } = await build({
    entryPoints: ["src/**/*.test.ts"],
    outdir,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    loader: { ".css": "empty" },
    sourcemap: "inline",
    metafile: true,
  });
  const command = ["--enable-source-maps", "--test", ...Object.keys(metafile.outputs)];
  process.exitCode = spawnSync(process.execPath, command, { stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
