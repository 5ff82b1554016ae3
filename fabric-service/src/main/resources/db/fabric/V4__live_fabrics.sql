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
