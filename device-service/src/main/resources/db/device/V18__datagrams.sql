alter table qp_attributes
  add column qkey           int,  -- negative if its top bit is set
  add column dgid           text,
  add column traffic_class  int,
  add column flow_label     int,
  add column hop_limit      int,
  add column alt_dlid       int,
  add column alt_dgid       text,
  add column alt_port       int,
  add column alt_pkey_index int,
  add column alt_sl         int,
  add column alt_timeout    int,
  add column path_mig_state text;

create table ahs (
  adapter_uid   bigint not null,
  id            text not null,
  pd            text not null,
  port          int not null,
  dlid          int not null,
  sl            int,              -- null: that of the QP's partition
  dgid          text not null,    -- empty: no GRH
  traffic_class int not null,
  flow_label    int not null,
  hop_limit     int not null,
  primary key (adapter_uid, id)
);

create table multicast_attachments (
  adapter_uid bigint not null,
  id          text not null,      -- the QP's
  mgid        text not null,
  primary key (adapter_uid, id, mgid)
);
