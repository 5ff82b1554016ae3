-- A fabric that has no row for 0x7fff (32767) has every port as a full member of it.
create table partitions (
  fabric_uid      bigint not null,
  pkey            int not null,     -- 15 bits
  display_name    text not null,
  mtu_limit       int not null,     -- 0: none
  rate_limit_mbps int not null,     -- 0: none
  service_level   int not null,
  primary key (fabric_uid, pkey)
);

create table partition_members (
  fabric_uid bigint not null,
  pkey       int not null,
  guid       text not null,         -- a port's or a node's, or ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS
  membership text not null,
  index0     boolean not null,
  primary key (fabric_uid, pkey, guid)
);

-- The P_Key tables that past changes have left in another order than a new port would get.
create table pkey_layouts (
  fabric_uid bigint not null,
  port_id    int not null,          -- of a switch, its first port
  pkeys      text not null,         -- in hex, from index 0. 0 is an empty entry
  primary key (fabric_uid, port_id)
);
