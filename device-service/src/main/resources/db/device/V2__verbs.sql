-- Each worker reads and writes only the rows of its own adapters.
create table adapters (
  adapter_uid bigint primary key,
  name text not null,
  worker text not null,
  next_id bigint not null,
  next_qpn integer not null,
  next_key_slot integer not null,
  next_address bigint not null
);

create table pds (
  adapter_uid bigint,
  id text,
  primary key (adapter_uid, id)
);

create table cqs (
  adapter_uid bigint,
  id text,
  cqe integer not null,
  automatic boolean not null, -- Made for a QP, and deleted with the last QP that uses it.
  overrun boolean not null,
  primary key (adapter_uid, id)
);

create table mrs (
  adapter_uid bigint,
  id text,
  pd text not null,
  address bigint not null,
  length bigint not null,
  key bigint not null,
  access integer not null, -- 1 local write, 2 remote write, 4 remote read.
  primary key (adapter_uid, id)
);

create table qps (
  adapter_uid bigint,
  id text,
  qpn integer not null,
  pd text not null,
  send_cq text not null,
  recv_cq text not null,
  max_send_wr integer not null,
  max_recv_wr integer not null,
  state text not null,
  state_reason text not null,
  posted boolean not null, -- Work was queued in RESET, which iWARP allows.
  made_for text not null, -- The connection that it is deleted with, if any.
  primary key (adapter_uid, id)
);

-- A null is an attribute that has not been set.
create table qp_attributes (
  adapter_uid bigint,
  id text,
  access integer,
  pkey_index integer,
  port integer,
  dlid integer,
  path_mtu integer,
  dest_qpn integer,
  rq_psn integer,
  sq_psn integer,
  max_dest_rd_atomic integer,
  max_rd_atomic integer,
  min_rnr_timer integer,
  timeout integer,
  retry_cnt integer,
  rnr_retry integer,
  primary key (adapter_uid, id)
);
