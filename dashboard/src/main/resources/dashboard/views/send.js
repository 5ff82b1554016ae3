// Moves data over a connection. `:repeat` does the posting, because a poll could take the
// completions of a program that is using the same QP.

/** @import { Resource } from "../core/types.js" */
import { get, post, remove } from "../core/api.js";
import { bitRate, bytes, count, perSecond, span } from "../core/format.js";
import { html, nothing } from "../lib.js";
import { folded, form } from "../ui/form.js";
import { badge, card, facts } from "../ui/widgets.js";

const ACCESS = ["LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ"];

/**
 * Registers memory at each end for as long as some work takes.
 * @param {Resource[]} ends @param {number | string} length
 * @param {(regions: Resource[]) => Promise<Record<string, unknown>>} work
 */
async function withRegions(ends, length, work) {
  const regions = [];
  try {
    for (const { adapter, qp } of ends) {
      regions.push(
        await post(`${adapter}/mrs`, { length, access: ACCESS, pd: (await get(qp)).pd }),
      );
    }
    return await work(regions);
  } finally {
    await Promise.all(regions.map(({ name }) => remove(name)));
  }
}

/** @param {string} qp @param {string} opcode @param {Resource[]} regions this end's, then any of the peer @param {number | string} times */
function repeat(qp, opcode, [local = {}, remote], times) {
  const sges = [{ address: local.address, length: local.length, lkey: local.lkey }];
  const request = { opcode, sges, remoteAddress: remote?.address, rkey: remote?.rkey };
  return post(`${qp}:repeat`, { request, count: times, duration: "10s" });
}

/** @param {Resource} outcome */
const statusOf = (outcome) =>
  html`${badge(outcome.outstanding ? "NO ANSWER" : outcome.status)} ${outcome.failure}`;

export class SendCard {
  /** @type {Record<string, unknown> | undefined} */
  #result;

  /** @param {Resource} connection @param {Resource | undefined} peer */
  render(connection, peer) {
    const ends = peer ? [connection, peer] : [connection];

    const sendText = async (/** @type {Resource} */ { text = " " }) => {
      const data = new TextEncoder().encode(text);
      this.#result = await withRegions(ends, data.length, async (regions) => {
        await post(`${regions[0]?.name}:write`, {
          data: btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join("")),
        });
        const outcome = await repeat(connection.qp, peer ? "RDMA_WRITE" : "SEND", regions, 1);
        const there =
          regions[1] && outcome.completed > 0
            ? atob((await post(`${regions[1].name}:read`)).data)
            : undefined;
        return {
          Status: statusOf(outcome),
          Moved: bytes(outcome.completed * data.length),
          "In the peer's memory":
            there &&
            html`<code>${new TextDecoder().decode(Uint8Array.from(there, (c) => c.charCodeAt(0)))}</code>`,
        };
      });
    };

    const measure = async (/** @type {Resource} */ { opcode, size, times }) => {
      this.#result = await withRegions(ends, size, async (regions) => {
        const outcome = await repeat(connection.qp, opcode, regions, times);
        const { p50, p99 } = outcome.latency ?? {};
        return {
          Status: statusOf(outcome),
          Completed: `${count(outcome.completed)}, at ${perSecond(outcome.requestsPerSecond)}`,
          Throughput: bitRate(outcome.bytesPerSecond * 8),
          Latency:
            p50 &&
            `median ${span(Number.parseFloat(p50))}, 99% under ${span(Number.parseFloat(p99))}`,
        };
      });
    };

    const hint = peer
      ? "Goes into the peer's memory by an RDMA write, and is read back from there."
      : "Goes as one Send.";
    const run = [
      { name: "opcode", choices: ["RDMA_WRITE", "RDMA_READ"] },
      { name: "size", label: "Bytes", value: "65536" },
      { name: "times", value: "10000", hint: "It stops after 10 s." },
    ];
    return card("Send data", [
      form([{ name: "text", value: "Hello, fabric", hint }], "Send", sendText),
      peer ? folded("Measure throughput", form(run, "Run", measure)) : nothing,
      html`<div role="status">${this.#result ? facts(this.#result) : nothing}</div>`,
    ]);
  }
}
