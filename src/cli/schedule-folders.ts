/** The files behind -lw-import-schedules and -lw-export-schedules. */
import { join } from "node:path";
import type { ScheduleExchange } from "../plan/given.ts";
import { scheduleExchange } from "../user-schedules/exchange.ts";
import { listFolder, makeFolder, readInput, writeOutput } from "./files.ts";

export function scheduleFolders(importFrom: string | undefined, exportTo: string | undefined): ScheduleExchange {
  if (exportTo !== undefined) makeFolder(exportTo);
  return scheduleExchange({
    names: importFrom === undefined ? [] : listFolder(importFrom),
    read(name) {
      const file = join(importFrom ?? "", name);
      return { file, text: readInput(file).toString() };
    },
    write:
      exportTo === undefined ? undefined : (name, text) => writeOutput(join(exportTo, name), (write) => write(text)),
  });
}
