// Imports a topology file that is chosen, or dropped anywhere on the page.

import { ApiError, readOnly, upload } from "../core/api.js";
import { counted, idOf, percent } from "../core/format.js";
import { go, href, redraw } from "../core/page.js";
import { html, nothing } from "../lib.js";

/** @type {{text: string, tone: string, progress?: number | null, warnings?: string[]} | undefined} */
let status;
let dragging = false;

/** @param {typeof status} next */
function report(next) {
  status = next;
  redraw();
}

/** A file's name as an id: `DGX pod.topo.gz` gives `dgx-pod`. @param {string} fileName */
function idFrom(fileName) {
  const plain = fileName
    .toLowerCase()
    .replace(/\..*/, "")
    .replace(/[^a-z0-9]+/g, "-");
  return plain
    .replace(/^[^a-z]+/, "")
    .slice(0, 50)
    .replace(/-$/, "");
}

/** @param {File} file @param {string} id */
function send(file, id) {
  return upload(`fabrics:import?id=${id}`, file, (share) =>
    report(
      share < 1
        ? { text: `Sending ${file.name}: ${percent(share)}`, tone: "", progress: share }
        : { text: `Reading and routing ${file.name}`, tone: "", progress: null },
    ),
  );
}

/** @param {Iterable<File>} files */
export async function importFiles(files) {
  for (const file of [...files]) {
    report({ text: `Sending ${file.name}`, tone: "", progress: 0 });
    try {
      const fabric = await send(file, idFrom(file.name)).catch((error) => {
        if (error instanceof ApiError && error.status === 409) {
          return send(file, ""); // The name is taken, so Weft makes one up.
        }
        throw error;
      });
      const { warnings } = fabric;
      const text = `Imported ${file.name} as ${idOf(fabric.name)}, with ${counted(warnings.length, "warning")}.`;
      report({ text, tone: warnings.length > 0 ? "busy" : "good", warnings });
      go(href(fabric.name));
    } catch (error) {
      report({ text: `${file.name}: ${/** @type {Error} */ (error).message}`, tone: "bad" });
      return;
    }
  }
}

export function acceptDroppedFiles() {
  const setDragging = (/** @type {boolean} */ now) => {
    if (dragging !== now) {
      dragging = now;
      redraw();
    }
  };
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
      setDragging(!readOnly);
    }
  });
  addEventListener("dragleave", (event) => setDragging(dragging && event.relatedTarget !== null));
  addEventListener("drop", (event) => {
    if (event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
      setDragging(false);
      importFiles(readOnly ? [] : event.dataTransfer.files);
    }
  });
}

/** @param {string[]} warnings */
export function warningList(warnings) {
  return html`<ul class="warnings">${warnings.map((warning) => html`<li>${warning}</li>`)}</ul>`;
}

export function importStatus() {
  const target = dragging
    ? html`<div class="drop-target">Drop a topology file to import it</div>`
    : nothing;
  if (!status) {
    return target;
  }
  const { text, tone, progress, warnings } = status;
  return html`${target}<div class="banner ${tone}" role="status">
    <div><p>${text}</p>${warnings?.length ? warningList(warnings) : nothing}</div>
    ${
      progress === undefined
        ? html`<button type="button" @click=${() => report(undefined)}>Dismiss</button>`
        : html`<progress aria-label="Import" value=${progress ?? nothing}></progress>`
    }
  </div>`;
}
