-- The highest uid given to a fabric or an adapter, so that none is given twice.
create table last_uid (
  id  int primary key, -- always 1
  uid bigint not null
);

create table fabrics (
  uid         bigint primary key,
  name        text not null,
  link_layer  text not null,
  epoch       bigint not null,
  create_time timestamptz not null
);

-- What was odd in an imported file.
create table warnings (
  fabric_uid bigint,
  position   int,
  message    text not null,
  primary key (fabric_uid, position)
);

-- Port n of a node has the id first_port_id + n - 1.
create table nodes (
  fabric_uid        bigint,
  node_index        int,
  guid              text not null,
  type              text not null,
  first_port_id     int not null,
  port_count        int not null,
  description       text not null,
  system_image_guid text not null,
  vendor_id         int not null,
  device_id         int not null,
  primary key (fabric_uid, node_index)
);

-- One row for each cabled host port, and one for each switch, under its first port.
-- An Ethernet fabric's LIDs only index its forwarding tables.
create table port_addresses (
  fabric_uid bigint,
  port_id    int,
  guid       text not null,
  lid        int not null,
  lmc        int not null,
  primary key (fabric_uid, port_id)
);

-- One row for each cable, under the end with the lower id.
create table cables (
  fabric_uid   bigint,
  port_id      int,
  peer_port_id int not null,
  lanes        int not null,
  speed        text not null,
  primary key (fabric_uid, port_id)
);

-- get_byte(port_by_lid, lid) is the port to leave by: 0 is the switch itself, and 255 no route.
create table forwarding_tables (
  fabric_uid  bigint,
  node_index  int,
  port_by_lid bytea not null,
  primary key (fabric_uid, node_index)
);

-- A port that has counted nothing has no row.
create table port_counters (
  fabric_uid                      bigint,
  port_id                         int,
  port_xmit_octets                bigint not null,
  port_rcv_octets                 bigint not null,
  port_xmit_pkts                  bigint not null,
  port_rcv_pkts                   bigint not null,
  port_unicast_xmit_pkts          bigint not null,
  port_unicast_rcv_pkts           bigint not null,
  port_multicast_xmit_pkts        bigint not null,
  port_multicast_rcv_pkts         bigint not null,
  symbol_error_counter            bigint not null,
  link_error_recovery_counter     bigint not null,
  link_downed_counter             bigint not null,
  port_rcv_errors                 bigint not null,
  port_rcv_remote_physical_errors bigint not null,
  port_rcv_switch_relay_errors    bigint not null,
  port_xmit_discards              bigint not null,
  port_xmit_constraint_errors     bigint not null,
  port_rcv_constraint_errors      bigint not null,
  local_link_integrity_errors     bigint not null,
  excessive_buffer_overrun_errors bigint not null,
  vl15_dropped                    bigint not null,
  qp1_dropped                     bigint not null,
  port_xmit_wait                  bigint not null,
  primary key (fabric_uid, port_id)
);

create table workers (
  name        text primary key,
  address     text not null,
  incarnation bigint not null,
  last_report bigint not null -- of that incarnation; committed with the counters that it raised
);

create table models (
  name        text primary key,
  description text not null,
  transport   text not null,
  link_layer  text not null,
  limits      text not null -- weft.v1.Limits in Protobuf's text format
);

create table adapters (
  uid         bigint primary key,
  name        text not null,
  model       text not null,
  fabric_uid  bigint not null,
  node_index  int not null,
  ip_address  text not null,
  worker      text not null,
  create_time timestamptz not null
);
