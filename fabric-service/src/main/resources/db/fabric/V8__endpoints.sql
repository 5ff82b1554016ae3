-- Doors onto fabrics. A column that a door does not use is null.
create table endpoints (
  fabric_uid                bigint,
  id                        text,
  uid                       bigint not null,
  door                      text not null, -- MAD or UFM
  socket_name               text,
  port                      int,
  username                  text,
  password_hash             bytea,         -- 16 bytes of salt, then PBKDF2 with HMAC-SHA-256
  missing_pkey_is_not_found boolean,
  certificate               text,          -- PEM; null without TLS
  private_key               bytea,         -- PKCS #8
  create_time               timestamptz not null,
  primary key (fabric_uid, id)
);

create table ufm_tokens (
  endpoint_uid bigint,
  id           bigint,
  sha256       text not null,
  primary key (endpoint_uid, id)
);

create table ufm_jobs (
  endpoint_uid bigint,
  id           bigint,
  action       text not null,
  system_count int not null,
  start_time   timestamptz not null,
  primary key (endpoint_uid, id)
);

-- Events that an endpoint's clients have deleted. Weft's own API still lists them.
create table ufm_deleted_events (
  endpoint_uid bigint,
  sequence     bigint,
  primary key (endpoint_uid, sequence)
);

-- Only UFM clients set and read it.
alter table partitions add column ip_over_ib boolean not null default true;

comment on column faults.node_index is '-1 for a fault of an endpoint, which its settings name';
