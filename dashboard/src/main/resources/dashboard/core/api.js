/** @import { Resource } from "./types.js" */

const TOKEN = "weft.token";
const PAGE_SIZE = 500;

/** A refusal, in the API's own words. Its status is 0 if Weft did not answer. */
export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Whether the token can change nothing, as Weft's last answer said. */
export let readOnly = false;

/** Keeps a token for this tab alone. @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @returns {Record<string, string>} */
function authorization() {
  const token = sessionStorage.getItem(TOKEN);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** @param {string} path a resource's name, or a path from the root */
function urlOf(path) {
  return path.startsWith("/") ? path : `/v1/${path}`;
}

/** @param {number} status @param {string} body */
function refusal(status, body) {
  try {
    return new ApiError(status, JSON.parse(body).error.message);
  } catch {
    return new ApiError(
      status,
      status ? `The answer had status ${status}.` : "Weft does not answer.",
    );
  }
}

/** @param {string} path @param {RequestInit} [init] */
export async function call(path, init = {}) {
  const response = await fetch(urlOf(path), { ...init, headers: authorization() }).catch(() => {
    throw refusal(0, "");
  });
  readOnly = response.headers.get("Weft-Access") === "read-only";
  if (!response.ok) {
    throw refusal(response.status, await response.text());
  }
  return response;
}

/** @param {string} path @param {Record<string, string>} [query] @returns {Promise<Resource>} */
export async function get(path, query) {
  return (await call(query ? `${path}?${new URLSearchParams(query)}` : path)).json();
}

/** Reads what may be gone. @param {string} path */
export function find(path) {
  return get(path).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
}

/** @param {string} path @param {object} [body] @returns {Promise<Resource>} */
export async function post(path, body = {}) {
  return (await call(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** @param {string} name */
export async function remove(name, force = false) {
  await call(force ? `${name}?force=true` : name, { method: "DELETE" });
}

/**
 * Reads one page of a collection.
 * @param {string} path @param {Record<string, string>} [query]
 * @returns {Promise<{items: Resource[], next: string}>}
 */
export async function page(path, query = {}) {
  const answer = await get(path, { pageSize: `${PAGE_SIZE}`, ...query });
  return { items: answer[path.slice(path.lastIndexOf("/") + 1)], next: answer.nextPageToken };
}

/** Reads a whole collection. @param {string} path @param {Record<string, string>} [query] */
export async function list(path, query = {}) {
  /** @type {Resource[]} */
  let all = [];
  let pageToken = "";
  do {
    const { items, next } = await page(path, { ...query, pageSize: "10000", pageToken });
    all = all.concat(items);
    pageToken = next;
  } while (pageToken);
  return all;
}

/**
 * Posts a file. Only XMLHttpRequest tells how much of one has gone.
 * @param {string} path @param {Blob} file @param {(share: number) => void} onProgress
 * @returns {Promise<Resource>}
 */
export function upload(path, file, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", urlOf(path));
    for (const [name, value] of Object.entries(authorization())) {
      request.setRequestHeader(name, value);
    }
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () =>
      request.status === 200
        ? resolve(JSON.parse(request.responseText))
        : reject(refusal(request.status, request.responseText));
    request.send(file);
  });
}

/** Saves an answer as a file. A plain link could not carry the token. @param {string} path @param {string} fileName */
export async function download(path, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await call(path)).blob());
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}
