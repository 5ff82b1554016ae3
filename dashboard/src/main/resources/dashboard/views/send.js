// Moves data over a connection. `:repeat` does the posting, because a poll could take the
// completions of a program that is using the same QP.

/** @import { Resource } from "../core/types.js" */
import { get, post, remove } from "../core/api.js";
import { binary, bitRate, bytes, count, perSecond, span } from "../core/format.js";
import { html, nothing } from "../lib.js";
import { folded, form } from "../ui/form.js";
import { badge, card, facts } from "../ui/widgets.js";

const ACCESS = ["LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ"];

/** @param {Resource} connection @param {string} opcode @param {Resource[]} regions this end's, then any of the peer @param {number | string} times */
async function repeat({ qp, mpa }, opcode, [local = {}, remote], times) {
  const sges = [{ address: local.address, length: local.length, lkey: local.lkey }];
  const request = { opcode, sges, remoteAddress: remote?.address, rkey: remote?.rkey };
  const outcome = await post(`${qp}:repeat`, { request, count: times, duration: "10s" });
  if (
    opcode === "RDMA_WRITE" &&
    mpa?.agreed.ord > 0 &&
    outcome.status === "SUCCESS" &&
    !outcome.outstanding
  ) {
    // An iWARP Write completes once it is sent. A Read behind it shows that it was placed.
    const behind = { ...request, opcode: "RDMA_READ", sges: [] };
    const { status, failure, outstanding } = await post(`${qp}:repeat`, {
      request: behind,
      count: 1,
      duration: "10s",
    });
    return { ...outcome, status, failure, outstanding };
  }
  return outcome;
}

/**
 * Registers memory at each end for as long as some work takes.
 * @param {Resource[]} ends @param {number | string} length
 * @param {(regions: Resource[]) => Promise<Resource>} work gives the answer of `:repeat`
 */
async function withRegions(ends, length, work) {
  const regions = [];
  let outcome;
  try {
    for (const { adapter, qp } of ends) {
      regions.push(
        await post(`${adapter}/mrs`, { length, access: ACCESS, pd: (await get(qp)).pd }),
      );
    }
    outcome = await work(regions);
    return outcome;
  } finally {
    // Work that is still queued would fail without its regions, and take the connection with it.
    if (!outcome?.outstanding) {
      await Promise.all(regions.map(({ name }) => remove(name)));
    }
  }
}

/** @param {Resource} outcome */
const statusOf = (outcome) =>
  outcome.outstanding
    ? html`${badge("NO ANSWER")} The work is still queued, so its regions stay registered.`
    : html`${badge(outcome.status)} ${outcome.failure}`;

export class SendCard {
  /** @type {Record<string, unknown> | undefined} */
  #result;

  /** @param {Resource} connection @param {Resource | undefined} peer */
  render(connection, peer) {
    const ends = peer ? [connection, peer] : [connection];

    const sendText = async (/** @type {Resource} */ { text = " " }) => {
      const data = new TextEncoder().encode(text);
      const outcome = await withRegions(ends, data.length, async (regions) => {
        await post(`${regions[0]?.name}:write`, {
          data: btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join("")),
        });
        const sent = await repeat(connection, peer ? "RDMA_WRITE" : "SEND", regions, 1);
        return regions[1] && sent.completed > 0
          ? { ...sent, there: binary((await post(`${regions[1].name}:read`)).data) }
          : sent;
      });
      this.#result = {
        Status: statusOf(outcome),
        Sent: bytes(outcome.completed * data.length),
        "In the peer's memory":
          outcome.there &&
          (outcome.there.some(Boolean)
            ? html`<code>${new TextDecoder().decode(outcome.there)}</code>`
            : "Nothing: the data was lost, or is late."),
      };
    };

    const measure = async (/** @type {Resource} */ { opcode, size, times }) => {
      const outcome = await withRegions(ends, size, (regions) =>
        repeat(connection, opcode, regions, times),
      );
      const { p50, p99 } = outcome.latency ?? {};
      this.#result = {
        Status: statusOf(outcome),
        Completed: `${count(outcome.completed)}, at ${perSecond(outcome.requestsPerSecond)}`,
        Throughput: bitRate(outcome.bytesPerSecond * 8),
        Latency:
          p50 &&
          `median ${span(Number.parseFloat(p50))}, 99% under ${span(Number.parseFloat(p99))}`,
      };
    };

    const hint = peer
      ? "Goes into the peer's memory by an RDMA write, and is read back from there."
      : "Goes as one Send.";
    const run = [
      {
        name: "opcode",
        choices: connection.ib?.qpType === "UC" ? ["RDMA_WRITE"] : ["RDMA_WRITE", "RDMA_READ"],
      },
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
