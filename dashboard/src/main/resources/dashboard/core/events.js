/** @import { Resource } from "./types.js" */
import { call } from "./api.js";

const RETRY_MS = 1000;

/**
 * Follows the event stream until the signal ends it, and opens it again when it breaks. EventSource
 * would not do: it can send no token, and hears only the types that it has named.
 * @param {AbortSignal} signal
 * @param {(open: boolean) => void} onState
 * @param {(event: Resource) => void} onEvent
 */
export async function watchEvents(signal, onState, onEvent) {
  while (!signal.aborted) {
    try {
      const response = await call("events", { signal });
      onState(true);
      let rest = "";
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
        const lines = (rest + chunk.value).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines.filter((text) => text.startsWith("data: "))) {
          onEvent(JSON.parse(line.slice("data: ".length)));
        }
      }
    } catch {
      // The page says that it is offline, and its next load shows why.
    }
    if (!signal.aborted) {
      onState(false);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Says whether an event is about a resource, or one below it. @param {Resource} event @param {string} name */
export function isAbout(event, name) {
  return event.resource === name || event.resource.startsWith(`${name}/`);
}
