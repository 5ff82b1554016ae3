// The API reference, from the OpenAPI document.

/** @import { Resource, View } from "../core/types.js" */
import { download } from "../core/api.js";
import { href, param } from "../core/page.js";
import { loadOpenApi, openApi, referenceOf, resolve } from "../core/schema.js";
import { html, nothing } from "../lib.js";
import { table } from "../ui/table.js";
import { card, heading, prose, tabs } from "../ui/widgets.js";

/** @param {Resource} property @returns {unknown} */
function typeOf(property) {
  const name = referenceOf(property);
  if (name) {
    return html`<a href=${href("api", { schema: name })}>${name}</a>`;
  }
  return property.items
    ? html`list of ${typeOf(property.items)}`
    : (property.format ?? property.type ?? "any");
}

/** @param {Resource[]} fields */
function fieldRows(fields) {
  return table(
    fields,
    {
      Field: (f) =>
        html`<code>${f.name}</code>${f.required === true ? html` <small>required</small>` : nothing}`,
      Type: (f) => html`${typeOf(f.schema ?? f)} <small>${f.in}</small>`,
      Is: (f) => prose(f.description),
    },
    "It has no fields.",
  );
}

/** @param {Resource} given */
function schemaRows(given) {
  const { properties = {}, required = [], description, enum: values, type } = resolve(given);
  if (values) {
    return html`<p class="note lines">${prose(description)}</p>`;
  }
  const fields = Object.entries(properties).map(([name, field]) => ({
    .../** @type {Resource} */ (field),
    name,
    required: required.includes(name),
  }));
  return type === "object" ? fieldRows(fields) : html`<p class="note">A file, as it is.</p>`;
}

/** @param {string} title @param {Resource | undefined} content by media type */
function bodyRows(title, content) {
  const [type, { schema = {} } = {}] = Object.entries(content ?? {})[0] ?? [];
  return type ? html`<h3>${title} <small>${type}</small></h3>${schemaRows(schema)}` : nothing;
}

/** @param {Resource} call */
function operation(call) {
  return html`<details class="operation" ?open=${call.operationId === param("call")}>
    <summary><b class=${call.method}>${call.method}</b><code>${call.path}</code><span>${prose(call.summary)}</span></summary>
    <p class="note">${prose(call.description)} <a href=${href("api", { service: call.tags[0], call: call.operationId })}>${call.operationId}</a></p>
    ${call.parameters?.length ? html`<h3>Parameters</h3>${fieldRows(call.parameters)}` : nothing}
    ${bodyRows("Body", call.requestBody?.content)}${bodyRows("Answer", call.responses["200"].content)}
  </details>`;
}

/** @returns {Resource[]} */
function calls() {
  return Object.entries(openApi.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, call]) => ({ ...call, path, method })),
  );
}

/** @returns {View} */
export function referenceView() {
  /** @param {Resource} service */
  function body(service) {
    const schema = openApi.components.schemas[param("schema")];
    const wanted = param("find").trim().toLowerCase();
    if (wanted) {
      const found = calls().filter((call) =>
        `${call.path} ${call.operationId} ${call.description}`.toLowerCase().includes(wanted),
      );
      return card(
        `Calls that mention “${wanted}”`,
        found.length > 0 ? found.map(operation) : html`<p class="empty">There are none.</p>`,
      );
    }
    return schema
      ? card(param("schema"), [
          schema.enum ? nothing : html`<p class="note">${prose(schema.description)}</p>`,
          schemaRows(schema),
        ])
      : card(service.name, [
          html`<p class="note">${prose(service.description)}</p>`,
          calls()
            .filter((call) => call.tags[0] === service.name)
            .map(operation),
        ]);
  }

  const search = (/** @type {Event} */ event) => {
    location.replace(href("api", { find: /** @type {HTMLInputElement} */ (event.target).value }));
  };

  return {
    title: "API",
    follows: () => false,
    load: loadOpenApi,
    render() {
      /** @type {Resource[]} */
      const services = openApi.tags;
      const service =
        services.find(({ name }) => name === (param("service") || "Fabric")) ?? services[0] ?? {};
      const links = services.map(({ name }) => ({
        text: name,
        href: href("api", { service: name }),
        current: name === service.name && !param("schema"),
      }));
      return html`${heading("API", "Every REST call. gRPC has the same ones, on the next port.", [
        html`<input type="search" aria-label="Find a call" placeholder="Find a call" .value=${param("find")} @input=${search} />`,
        html`<button type="button" @click=${() => download("/openapi.json", "openapi.json")}>openapi.json</button>`,
      ])}<div class="reference">${tabs("Services", links, "index")}${body(service)}</div>`;
    },
  };
}
