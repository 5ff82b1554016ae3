create table multicast_groups (
  fabric_uid bigint not null,
  mlid       int not null,
  mgid       text not null,
  primary key (fabric_uid, mlid)
);

create table multicast_members (
  fabric_uid bigint not null,
  mlid       int not null,
  port_id    int not null,
  primary key (fabric_uid, mlid, port_id)
);
