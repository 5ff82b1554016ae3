-- The packets are in the worker's data folder.
create table captures (
  name text not null,
  adapter_uid bigint not null,
  worker text not null,
  link_type integer not null,
  end_reason text, -- Null while it runs. The counts are brought up to date when it ends.
  packets bigint not null,
  bytes bigint not null,
  max_packets bigint not null,
  max_bytes bigint not null,
  max_duration_ms bigint not null,
  snap_length integer not null,
  create_time timestamptz not null,
  end_time timestamptz,
  primary key (adapter_uid, name)
);
