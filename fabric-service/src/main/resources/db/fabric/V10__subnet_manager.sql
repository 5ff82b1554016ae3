-- What an external subnet manager has set. Its LIDs and routes are in the usual tables.

-- A port that has a link and no row is in INIT.
create table port_states (
  fabric_uid bigint not null,
  port_id    int not null,
  state      text not null, -- INIT, ARMED or ACTIVE
  primary key (fabric_uid, port_id)
);

create table smp_attributes (
  fabric_uid  bigint not null,
  node_index  int not null,
  attribute   text not null,
  port_number int not null,   -- 0 for a switch itself
  block       int not null,   -- the part of a table, as in the attribute modifier
  data        bytea not null, -- as on the wire
  primary key (fabric_uid, node_index, attribute, port_number, block)
);
