/** @import { Resource, View } from "../core/types.js" */
import { post, remove } from "../core/api.js";
import { isAbout } from "../core/events.js";
import { count, idOf } from "../core/format.js";
import { html } from "../lib.js";
import { LiveFabric } from "../map/live-fabric.js";
import { form } from "../ui/form.js";
import { Paged } from "../ui/table.js";
import { button, card } from "../ui/widgets.js";
import { fabricFrame } from "./fabric-frame.js";

const MEMBERS_SHOWN = 6;

/** @param {string} name @returns {View} */
export function partitionsView(name) {
  const live = LiveFabric.of(name);
  const partitions = new Paged(`${name}/partitions`);
  let graph = live.graph;

  /** @param {Resource} partition */
  function members(partition) {
    /** @type {string[]} */
    const all = partition.members.map(
      (/** @type {Resource} */ m) =>
        graph.label(m.guid) + (m.membership === "LIMITED" ? " (limited)" : ""),
    );
    return all.length > MEMBERS_SHOWN
      ? html`<details><summary>${count(all.length)} members</summary>${all.join(", ")}</details>`
      : all.join(", ");
  }

  /** The API takes GUIDs, and people know hosts by name. @param {string} membership @param {string[]} [typed] */
  function membersOf(membership, typed = []) {
    return typed.flatMap((text) => {
      const named = live.graph.nodes.filter(
        (node) => node.label === text || node.label.startsWith(`${text} `),
      );
      return (named.length > 0 ? named.map((node) => node.guid) : [text]).map((guid) => ({
        guid,
        membership,
      }));
    });
  }

  const createForm = () =>
    form(
      [
        { name: "pkey", label: "P_Key", hint: "From `0x1` to `0x7ffe`." },
        { name: "displayName", label: "Name" },
        {
          name: "full",
          label: "Full members",
          kind: "list",
          hint: "Host names, GUIDs or `ALL`, with commas between.",
        },
        {
          name: "limited",
          label: "Limited members",
          kind: "list",
          hint: "These can talk only to full members.",
        },
      ],
      "Create",
      async ({ full, limited, ...rest }) => {
        await live.load();
        return post(`${name}/partitions`, {
          ...rest,
          members: [...membersOf("FULL", full), ...membersOf("LIMITED", limited)],
        });
      },
    );

  return {
    title: `Partitions of ${idOf(name)}`,
    follows: (event) => isAbout(event, name),
    async load() {
      await partitions.load();
      graph = await live.loadNodes(partitions.items.flatMap((p) => p.members).map((m) => m.guid));
    },
    render() {
      const rows = partitions.table(
        {
          P_Key: (p) => html`<code>${p.pkey}</code>`,
          Name: (p) => p.displayName,
          Members: members,
          "SL#": (p) => p.qos?.serviceLevel ?? 0,
          "MTU limit#": (p) => p.qos?.mtuLimit || "None",
          "Rate limit#": (p) => (p.qos?.rateLimitGbps ? `${p.qos.rateLimitGbps} Gb/s` : "None"),
          "": (p) =>
            p.pkey === "0x7fff"
              ? ""
              : button(
                  "Delete",
                  () => confirm(`Delete partition ${p.pkey}?`) && remove(p.name),
                  "danger",
                ),
        },
        "There are none.",
      );
      return fabricFrame(live.fabric, [
        card("Partitions", rows),
        card("Create a partition", createForm()),
      ]);
    },
  };
}
