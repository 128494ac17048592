/** Names the stages inside one pass, so that `-time-passes` can show each. */

export interface StageObserver {
  enter(name: string): void;
  leave(): void;
}

let observer: StageObserver | undefined;

/** Runs the synchronous `work`, and tells `given` of each stage in it. */
export function observingStages<T>(given: StageObserver, work: () => T): T {
  const outer = observer;
  observer = given;
  try {
    return work();
  } finally {
    observer = outer;
  }
}

export function stage<T>(name: string, work: () => T): T {
  observer?.enter(name);
  try {
    return work();
  } finally {
    observer?.leave();
  }
}
