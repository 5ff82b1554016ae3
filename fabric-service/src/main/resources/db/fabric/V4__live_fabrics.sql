-- Blocks of 64 LIDs that have changed since a switch's row in forwarding_tables was written.
-- Each replaces that part of the table.
create table forwarding_blocks (
  fabric_uid  bigint,
  node_index  int,
  first_lid   int,
  port_by_lid bytea not null,
  primary key (fabric_uid, node_index, first_lid)
);

comment on column nodes.type is 'REMOVED marks a deleted node, whose index and port ids stay taken';

-- A fault is in force from start_time until end_time, as seen at its fabric's settled_time.
create table faults (
  fabric_uid   bigint,
  id           text,
  kind         text not null,
  settings     text not null, -- weft.v1.Fault's kind, direction and seed, in Protobuf's text format
  node_index   int not null,
  port_id      int,           -- null for a fault of the node
  peer_port_id int,
  create_time  timestamptz not null,
  start_time   timestamptz not null,
  end_time     timestamptz,   -- null if it lasts until it is lifted
  primary key (fabric_uid, id)
);

-- The time up to which a fabric's faults have moved its links and counters.
create table fault_clocks (
  fabric_uid   bigint primary key,
  settled_time timestamptz not null
);
