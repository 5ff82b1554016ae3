// The OpenAPI document. Forms are made from it, so they offer whatever this Weft takes.

/** @import { Resource } from "./types.js" */
import { get } from "./api.js";

/** @type {Resource} */
export let openApi = {};

export async function loadOpenApi() {
  if (!openApi.paths) {
    openApi = await get("/openapi.json");
  }
}

/** The name of the schema that a property refers to, or an empty string. @param {Resource} property @returns {string} */
export function referenceOf(property) {
  return (property.allOf?.[0] ?? property).$ref?.split("/").pop() ?? "";
}

/** A property's own schema, under its own description. @param {Resource} property @returns {Resource} */
export function resolve(property) {
  return { ...openApi.components.schemas[referenceOf(property)], ...property };
}

/** The fields of a POST's body. @param {string} path @returns {Record<string, Resource>} */
export function bodyOf(path) {
  return resolve(openApi.paths[path].post.requestBody.content["application/json"].schema)
    .properties;
}
