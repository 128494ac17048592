import { realpathSync } from "node:fs";
import nodeModule from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { PassLibrary } from "../pass/registry.ts";
import { InputError } from "../support/located-error.ts";

/** Types and constants are compared by identity, so a plugin's "loopwright" must be the one that runs it. */
function shareOurInstallation(): void {
  const parentURL = JSON.stringify(pathToFileURL(realpathSync(process.argv[1])));
  const hook = `export const resolve = (name, context, next) =>
    next(name, name.split("/")[0] === "loopwright" ? { ...context, parentURL: ${parentURL} } : context);`;
  // Node has this from 20.6 on. Before that, the pass manager refuses a pass of another installation.
  nodeModule.register?.(`data:text/javascript,${encodeURIComponent(hook)}`);
}

export function loadPlugins(files: readonly string[]): Promise<PassLibrary[]> {
  shareOurInstallation();
  return Promise.all(files.map(loadPlugin));
}

/** A plugin exports `passes`, `analyses` or both. */
async function loadPlugin(file: string): Promise<PassLibrary> {
  const plugin: PassLibrary = await import(pathToFileURL(resolve(file)).href).catch((error: Error) => {
    throw new InputError(`cannot load the plugin '${file}': ${error.message}`);
  });
  const lists = [plugin.passes, plugin.analyses].filter((list) => list !== undefined);
  const isEntry = (entry: unknown): boolean => {
    // Not a copy, which would lose the methods of a class.
    const { name, unit, run, create, defaultImplementation }: Record<string, unknown> = Object(entry);
    return typeof name === "string" && typeof (create ?? defaultImplementation ?? (unit && run)) === "function";
  };
  if (lists.length === 0 || !lists.every((list) => Array.isArray(list) && list.every(isEntry))) {
    throw new InputError(
      `the plugin '${file}' must export 'passes' or 'analyses': arrays of objects with a name, a unit and run`,
    );
  }
  return plugin;
}
